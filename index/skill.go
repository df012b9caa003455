package index

import (
	"errors"
	"path"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Skill is a folder with a valid SKILL.md.
type Skill struct {
	Name        string // without a namespace
	Path        string // the folder; "." at the root
	Description string
	Config      *skill.Config // skill.toml; the zero value without one

	place   place
	front   *front
	objects Objects
	folder  string // its name
}

// Doc reads the whole SKILL.md. A Skill does not keep it, so that thousands
// fit in memory.
func (s *Skill) Doc() (*skill.Doc, error) {
	data, err := readBlob(s.objects, s.front.id, s.front.size)
	if err != nil {
		return nil, err
	}
	return skill.Parse(data, s.folder)
}

// A place is a folder with given contents. The path matters because relative
// symlinks and the default name depend on it.
type place struct {
	id   ID
	path string // with no symlink in it
}

// A front is what is kept of a SKILL.md: all but its body and YAML nodes.
type front struct {
	doc    *skill.Doc
	err    error
	id     ID
	size   int64
	weight int
}

type loaded struct {
	trail
	skill *Skill
	err   error
}

// Load returns the skill in a folder, even one that discovery hides. The path
// may also name its SKILL.md. Load and Pack read only the trees on the way to
// the folder, what it holds, and what its symlinks lead through.
func (t *Tree) Load(dir string) (*Skill, error) {
	dir = path.Clean(strings.TrimLeft(dir, "/"))
	to, _, err := t.follow(dir)
	if err == nil && to.kind != KindTree && strings.EqualFold(path.Base(dir), skill.DocFile) {
		dir = path.Dir(dir)
		to, _, err = t.follow(dir)
	}
	switch {
	case err != nil:
		return nil, Problem{dir, err, true}
	case to.kind == KindSubmodule:
		return nil, fault.Hint(fault.NotFound.New("%s is a submodule", dir), "use the submodule's own repository")
	case to.kind != KindTree:
		return nil, fault.NotFound.New("there is no folder %s", dir)
	}
	return t.load(place{to.id, to.path})
}

func (t *Tree) load(at place) (*Skill, error) {
	l, ok := t.repo.skills.get(at)
	if !ok || !l.holdsIn(t) {
		l = new(loaded)
		if l.skill, l.err = t.readSkill(at, &l.trail); isFatal(l.err) {
			return nil, l.err
		}
		t.repo.skills.put(at, l, 512+len(at.path)+l.work*bytesPerWork)
	}
	if err := t.spend(l.work); err != nil {
		return nil, err
	}
	return l.skill, l.err
}

// bytesPerWork converts memory that is kept into units of work.
const bytesPerWork = 64

func (t *Tree) readSkill(at place, tr *trail) (*Skill, error) {
	l, err := t.repo.list(at.id)
	if err != nil {
		return nil, Problem{at.path, err, true}
	}
	e, ok := l.findFile(skill.DocFile)
	if !ok {
		return nil, fault.NotFound.New("there is no %s", join(at.path, skill.DocFile))
	}
	s := &Skill{Path: at.path, Config: new(skill.Config), place: at, objects: t.repo.objects, folder: path.Base(at.path)}
	if at.path == "." {
		s.folder = t.repo.name
	}
	if err := t.readDoc(s, e, tr); err != nil {
		return nil, Problem{join(at.path, e.Name), err, true}
	}
	if e, ok := l.findFile(skill.ConfigFile); ok {
		id, err := tr.resolveFile(t, at.path, e)
		var data []byte
		if err == nil {
			data, err = t.repo.read(id, skill.MaxConfigBytes)
		}
		if err != nil {
			return nil, Problem{join(at.path, e.Name), err, true}
		}
		tr.work += 4 * len(data) / bytesPerWork
		if s.Config, err = skill.ParseConfig(data); err != nil {
			return nil, Problem{at.path, err, true}
		}
	}
	return s, nil
}

func (tr *trail) resolveFile(t *Tree, dir string, e Entry) (ID, error) {
	to, err := tr.resolve(t, dir, e)
	switch {
	case err != nil:
		return "", err
	case to.broken != "":
		return "", fault.Invalid.New("the symlink %s", to.broken)
	case !to.kind.isFile():
		return "", fault.Invalid.New("the symlink leads to no file")
	}
	return to.id, nil
}

func (t *Tree) readDoc(s *Skill, e Entry, tr *trail) error {
	id, err := tr.resolveFile(t, s.Path, e)
	if err != nil {
		return err
	}
	f, ok := t.repo.fronts.get(id)
	if !ok {
		if f = t.repo.readFront(id); isFatal(f.err) {
			return f.err
		}
		t.repo.fronts.put(id, f, f.weight)
	}
	tr.work += max(f.weight/bytesPerWork, int(f.size>>9))
	if f.err != nil {
		return f.err
	}
	s.front, s.Name, s.Description = f, f.doc.Name, f.doc.Description
	if f.doc.RawName == "" {
		s.Name, err = skill.NormalizeName(s.folder)
	}
	return err
}

func (r *Repo) readFront(id ID) *front {
	f := &front{id: id, weight: 512}
	data, err := r.read(id, artifact.MaxDocBytes)
	if err == nil {
		// One blob may lie in many folders, so readDoc fills in the default name.
		f.doc, err = skill.Parse(data, "unnamed")
	}
	if f.size, f.err = int64(len(data)), err; err != nil {
		if errors.Is(err, skill.ErrNoFrontmatter) && isPointer(data) {
			f.err = fault.Invalid.New("a Git LFS pointer, not the file itself")
		}
		return f
	}
	d := f.doc
	f.weight += max(0, len(data)-len(d.Body)) + 64*(len(d.Metadata)+len(d.AllowedTools))
	for _, s := range d.Siblings {
		f.weight += 32 + len(s.Name)
	}
	d.Body, d.Fields = "", nil
	return f
}
