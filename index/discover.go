package index

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Discovery is the skills that a tree offers.
type Discovery struct {
	Skills   []*Skill  // one for each name, sorted by it
	Problems []Problem // faulty skills, and differing copies that were passed over
	Hidden   []Problem // internal skills, and those installed from elsewhere

	names map[string]string // of the skills and their copies, by path
}

// Find returns the skill with this bare name, or nil.
func (d *Discovery) Find(name string) *Skill {
	i, ok := slices.BinarySearchFunc(d.Skills, name, func(s *Skill, name string) int { return strings.Compare(s.Name, name) })
	if !ok {
		return nil
	}
	return d.Skills[i]
}

// Discover finds the skills of the tree. A faulty skill is a Problem; an error
// means that the tree as a whole cannot be read.
func (t *Tree) Discover() (*Discovery, error) {
	if t.discovery != nil {
		return t.discovery, nil
	}
	f := &finder{scanner: scanner{repo: t.repo}, tree: t}
	if err := f.search(place{t.root, "."}); err != nil {
		return nil, err
	}
	installed, err := t.installed(f.paths())
	if err != nil {
		return nil, err
	}
	d := &Discovery{names: make(map[string]string, len(f.found))}
	var skills []*Skill
	faulty := map[string]string{} // the path of a faulty skill, by its folder's name
	for _, c := range f.found {
		switch {
		case installed[c.path]:
			d.Hidden = append(d.Hidden, Problem{c.path, errInstalled, true})
		case c.err != nil:
			d.Problems = append(d.Problems, skipped(c.path, c.err))
			if name := path.Base(c.path); !isAside(c.path, name) && !errors.Is(c.err, skill.ErrNoFrontmatter) {
				faulty[normal(name)] = c.path
			}
		case c.skill.front.doc.Internal:
			d.Hidden = append(d.Hidden, Problem{c.path, errInternal, true})
		default:
			skills, d.names[c.path] = append(skills, c.skill), c.skill.Name
		}
	}
	if err := t.choose(d, skills, faulty); err != nil {
		return nil, err
	}
	t.discovery = d
	return d, nil
}

var (
	errInstalled = errors.New("installed from elsewhere, as the repository's lockfile shows")
	errInternal  = errors.New("marked metadata.internal")
)

// choose keeps the best folder for each name.
func (t *Tree) choose(d *Discovery, skills []*Skill, faulty map[string]string) error {
	slices.SortFunc(skills, func(a, b *Skill) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a.Path, b.Path))
	})
	d.Skills = make([]*Skill, 0, len(skills))
	var best *Skill
	for _, s := range skills {
		if best == nil || best.Name != s.Name {
			// An example must not be published for good in place of the real
			// skill because that has a slip in it.
			if proper, ok := faulty[s.Name]; ok && isAside(s.Path, s.Name) {
				d.Problems = append(d.Problems, skipped(s.Path, fault.Invalid.New("passed over for %s, which is faulty", proper)))
				continue
			}
			best, d.Skills = s, append(d.Skills, s)
			continue
		}
		if same, err := t.sameFiles(best, s); err != nil {
			return err
		} else if !same {
			d.Problems = append(d.Problems, skipped(s.Path, fault.Invalid.New("%w for %s, which is also named %s and differs", ErrOutranked, best.Path, s.Name)))
		}
	}
	return nil
}

// ErrOutranked is in the Problem of a folder whose name is released from another folder.
var ErrOutranked = errors.New("passed over")

// rank is lower for the folder to prefer.
func rank(s *Skill) int {
	if isAside(s.Path, s.Name) {
		return MaxDepth + depth(s.Path)
	}
	return depth(s.Path)
}

func depth(path string) int {
	if path == "." {
		return 0
	}
	return 1 + strings.Count(path, "/")
}

// isAside reports whether a skill lies in an example, template, docs or dot
// folder. Its own name does not count against it.
func isAside(path, name string) bool {
	for part := range strings.SplitSeq(strings.TrimSuffix("/"+path, "/"+name), "/") {
		switch strings.TrimSuffix(strings.ToLower(strings.TrimLeft(part, "_")), "s") {
		case "example", "template", "doc":
			return true
		}
	}
	return inDotFolder(path)
}

func inDotFolder(path string) bool {
	return path != "." && (path[0] == '.' || strings.Contains(path, "/."))
}

// normal is the normal form of a name, or "" if it has none.
func normal(raw string) string {
	name, _ := skill.NormalizeName(raw)
	return name
}

// A finder loads each folder that could be a skill.
type finder struct {
	scanner
	tree  *Tree
	count int
	found []candidate
}

type candidate struct {
	path  string
	skill *Skill
	err   error
}

func (f *finder) paths() []string {
	paths := make([]string, len(f.found))
	for i, c := range f.found {
		paths[i] = c.path
	}
	return paths
}

func (f *finder) search(top place) error {
	s, err := f.scan(scanKey{top.id, depth(top.path), pastSkill})
	switch {
	case err != nil:
		return err
	case s.err != nil:
		return s.err
	}
	if f.count += s.count; f.count > MaxSkills {
		return tooManySkills()
	}
	f.found = slices.Grow(f.found, s.count)
	s.each(top.path, func(dir string, s *scan) {
		if err != nil || dir == top.path && dir != "." {
			return
		}
		c := candidate{path: dir, err: s.err}
		if c.err == nil {
			c.skill, c.err = f.tree.load(place{s.id, dir})
		}
		f.found = append(f.found, c)
		switch {
		case c.err == nil:
		case isFatal(c.err):
			err = c.err
		case dir != "." && !HoldsNoPackages(path.Base(dir)) && (errors.Is(c.err, skill.ErrNoFrontmatter) || errors.Is(c.err, skill.ErrNoDescription)):
			err = f.search(place{s.id, dir}) // it is no skill, so nothing is nested in it
		}
	})
	return err
}
