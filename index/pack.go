package index

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// maxPackWork bounds the folders and links of one skill, which cost time even
// when they yield no file.
const maxPackWork = 100_000

// A Package is the files of a skill, ready for artifact.WriteLayer.
type Package struct {
	Files    []artifact.File // sorted by path; read only when opened
	Blobs    []ID            // of Files
	Problems []Problem       // what was left out against the author's intent

	// Key is equal for two packages exactly when their paths, modes and
	// contents are. A layer also depends on the skill's name. It is empty for
	// a local folder.
	Key string
}

type packed struct {
	trail
	pkg *Package
	err error
}

// Pack lists the files of a skill of this tree, and applies the path rule and
// the limits.
func (t *Tree) Pack(s *Skill) (*Package, error) {
	p, ok := t.packed[s]
	if ok {
		return p.pkg, p.err
	}
	if p, ok = t.repo.packages.get(s.place); !ok || !p.holdsIn(t) {
		pk := &packer{tree: t, exclude: parseExclude(s.Config.Exclude)}
		pkg, err := pk.pack(s.place)
		if err != nil {
			err = skipped(s.Path, err)
		}
		if isFatal(err) {
			return nil, err
		}
		p = &packed{pk.trail, pkg, err}
		weight := 256 * (1 + len(p.links))
		if pkg != nil {
			weight += 192 * (len(pkg.Files) + len(pkg.Problems))
		}
		t.repo.packages.put(s.place, p, weight)
	}
	if err := t.spend(p.work); err != nil {
		return nil, err
	}
	t.packed[s] = p
	return p.pkg, p.err
}

type packer struct {
	trail
	tree      *Tree
	exclude   patterns
	installed map[string]bool // folders of other people's skills

	open     []string // the folders being read, as paths with no symlink
	files    []blobAt
	problems []Problem
}

type blobAt struct {
	name string // in the skill
	target
}

func (p *packer) pack(at place) (*Package, error) {
	if at.path == "." {
		var err error
		if p.installed, err = p.tree.installedInRoot(); err != nil {
			return nil, err
		}
	}
	if err := p.folder(nil, at); err != nil {
		return nil, err
	}
	slices.SortFunc(p.files, func(a, b blobAt) int { return strings.Compare(a.name, b.name) })

	repo := p.tree.repo
	objects := repo.objects
	files := make([]artifact.File, len(p.files))
	for i, f := range p.files {
		id := f.id
		size, err := repo.size(id)
		if err != nil {
			return nil, Problem{f.path, err, true}
		}
		files[i] = artifact.File{Path: f.name, Executable: f.kind == KindExecutable, Size: size,
			Open: func() (io.ReadCloser, error) { return objects.Open(id, size) }}
	}
	if err := artifact.CheckFiles(files); err != nil {
		return nil, fault.Invalid.New("%w", err)
	}

	pkg := &Package{Files: files[:0]}
	var key []byte
	for i, f := range p.files {
		switch pointer, err := repo.isPointer(f.id, files[i].Size); {
		case err != nil:
			return nil, Problem{f.path, err, true}
		case pointer:
			p.leaveOut(f.path, "a Git LFS pointer, not the file itself")
		default:
			pkg.Files, pkg.Blobs = append(pkg.Files, files[i]), append(pkg.Blobs, f.id)
			key = fmt.Appendf(key, "%s\x00%d %s\n", f.name, f.kind, f.id)
		}
	}
	if pkg.Problems = p.problems; !repo.byPath {
		pkg.Key = artifact.DigestOf(key).Hex()
	}
	return pkg, nil
}

// folder adds the files of a tree, which appears in the skill at prefix.
func (p *packer) folder(prefix []string, at place) error {
	if len(prefix) > MaxDepth {
		return fault.TooLarge.New("folders are nested more than %d deep", MaxDepth)
	}
	l, err := p.tree.repo.list(at.id)
	if err != nil {
		return Problem{at.path, err, true}
	}
	p.open = append(p.open, at.path)
	defer func() { p.open = p.open[:len(p.open)-1] }()

	// These two say what the skill is, so no pattern excludes them.
	var doc, config Entry
	if len(prefix) == 0 {
		doc, _ = l.findFile(skill.DocFile)
		config, _ = l.findFile(skill.ConfigFile)
	}
	for _, e := range l {
		if p.work++; p.work > maxPackWork {
			return fault.TooLarge.New("more than 100,000 folders and links, the limit for a skill")
		}
		parts := append(slices.Clip(prefix), e.Name)
		switch {
		case e == doc:
			parts[0] = skill.DocFile
		case e == config:
			parts[0] = skill.ConfigFile
		case p.exclude.match(parts, e.Kind == KindTree || e.Kind == KindSubmodule):
			continue
		}
		if err := p.entry(parts, at.path, e); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) entry(parts []string, dir string, e Entry) error {
	if len(e.Name) > 255 {
		return fault.Invalid.New("the name %.80q… is longer than 255 bytes", e.Name)
	}
	to, err := p.resolve(p.tree, dir, e)
	switch {
	case err != nil:
		return Problem{join(dir, e.Name), err, true}
	case p.installed[to.path]:
	case to.broken != "":
		p.leaveOut(join(dir, e.Name), "a symlink that "+to.broken)
	case to.kind == KindSubmodule:
		p.leaveOut(join(dir, e.Name), "a submodule")
	case to.kind == KindOther:
		p.leaveOut(join(dir, e.Name), "not a regular file")
	case to.kind != KindTree:
		if p.files = append(p.files, blobAt{strings.Join(parts, "/"), to}); len(p.files) > artifact.MaxFiles {
			return fault.Hint(fault.TooLarge.New("more than 5,000 files, the limit for a skill"), "list what agents do not need under exclude in skill.toml")
		}
	case e.Kind == KindSymlink && p.exclude.match(parts, true):
	case e.Kind == KindSymlink && slices.ContainsFunc(p.open, func(open string) bool { return within(open, to.path) }):
		p.leaveOut(join(dir, e.Name), "a symlink that leads round in a loop")
	default:
		return p.folder(parts, place{to.id, to.path})
	}
	return nil
}

func (p *packer) leaveOut(path, what string) {
	p.work += 20 // so that a skill has no more problems than it may have files
	p.problems = append(p.problems, Problem{Path: path, Err: fault.Invalid.New("left out: %s", what)})
}

// isPointer reads only blobs of the size that a Git LFS pointer has.
func (r *Repo) isPointer(id ID, size int64) (bool, error) {
	if size < 126 || size > 400 {
		return false, nil
	}
	pointer, ok := r.pointers.get(id)
	if !ok {
		data, err := readBlob(r.objects, id, size)
		if err != nil {
			return false, err
		}
		pointer = isPointer(data)
		r.pointers.put(id, pointer, 0)
	}
	return pointer, nil
}

func isPointer(data []byte) bool {
	return bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/v1")) && bytes.Contains(data, []byte("\noid sha256:"))
}

// sameFiles reports whether two skills pack to the same files.
func (t *Tree) sameFiles(a, b *Skill) (bool, error) {
	if !t.repo.byPath && a.front.id != b.front.id {
		return false, nil
	}
	var both [2]*Package
	for i, s := range []*Skill{a, b} {
		var err error
		if both[i], err = t.Pack(s); isFatal(err) {
			return false, err
		} else if err != nil {
			return a.place.id == b.place.id, nil
		}
	}
	if !t.repo.byPath {
		return both[0].Key == both[1].Key, nil
	}
	first, err := artifact.WriteLayer(io.Discard, a.Name, both[0].Files)
	if err != nil {
		return false, err
	}
	second, err := artifact.WriteLayer(io.Discard, a.Name, both[1].Files)
	return first == second, err
}
