package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A localSource is one skill's folder. It is packed on every run, which is how changes are seen.
type localSource struct {
	*job
	path   string // as the manifest has it
	packed *packedSkill
	offer  *candidate
}

// A folderCache shares open folders among local skills, so that each is read once.
type folderCache struct {
	sync.Mutex // held while a folder is in use: they are for one goroutine
	open       map[string]*index.Folder
}

func (j *job) openFolder(dir string) (*index.Folder, error) {
	if f := j.folders.open[dir]; f != nil {
		return f, nil
	}
	f, err := index.OpenFolder(dir)
	if err == nil {
		j.folders.open[dir] = f
		j.onClose(func() { f.Close() })
	}
	return f, err
}

// localPath returns where a path in the manifest points.
func (p *Project) localPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return p.path(path)
}

// localDir is localPath with its links followed.
func (p *Project) localDir(path string) string { return realPath(p.localPath(path), 0) }

// openAround opens as much around dir as its symlinks may reach: the project
// or else the git checkout that it is in. It returns dir's path from there.
func (j *job) openAround(dir string) (*index.Folder, string, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, "", fault.NotFound.New("there is no folder %s", j.relative(dir))
	}
	top := dir
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil || above == j.Root {
			top = above
			break
		}
	}
	folder, err := j.openFolder(top)
	if err != nil {
		return nil, "", err
	}
	rel, err := filepath.Rel(top, dir)
	return folder, filepath.ToSlash(rel), err
}

func (s *localSource) read(name string) (*candidate, error) {
	s.folders.Lock()
	defer s.folders.Unlock()
	if s.offer == nil || s.offer.entry.Name != name {
		if err := s.pack(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return s.offer, nil
}

func (s *localSource) pack(name string) error {
	dir := s.localDir(s.path)
	if rel, err := filepath.Rel(dir, s.Root); err == nil && filepath.IsLocal(rel) {
		return fault.Hint(errors.New("its folder holds the project, so it would be installed into itself"), "move the skill to a folder of its own")
	}
	folder, rel, err := s.openAround(dir)
	if err != nil {
		return err
	}
	found, err := folder.Load(rel)
	if err != nil {
		return err
	}
	offer := &candidate{entry: lockfile.Entry{Name: name, Version: version.MustParse("0.0.0"), Path: s.path}}
	if err := checkName(found, &offer.entry); err != nil {
		return err
	}
	dependencies, err := s.dependencies(dir, found, name)
	if err != nil {
		return err
	}
	offer.setNeeds(dependencies, false, func(d index.Dependency) manifest.Dependency {
		return manifest.Dependency{Path: path.Join(path.Dir(s.path), d.Path)}
	})
	if s.packed, err = packSkill(folder.Tree, found); err != nil {
		return err
	}
	if err := s.packed.measure(offer.entry.BareName()); err != nil {
		return err
	}
	offer.entry.Content, offer.leftOut = s.packed.layer.Digest, s.packed.Problems
	s.offer = offer
	return nil
}

// dependencies looks for siblings beside the skill only, not all over the project.
func (s *localSource) dependencies(dir string, found *index.Skill, name string) ([]index.Dependency, error) {
	if doc, err := found.Doc(); err != nil || len(doc.Siblings)+len(found.Config.Dependencies) == 0 {
		return nil, err
	}
	parent, err := s.openFolder(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	if beside, err := parent.Load(filepath.Base(dir)); err == nil {
		found = beside
	}
	namespace, _ := skill.Split(name)
	return parent.Dependencies(found, namespace, index.Tag{})
}

func (s *localSource) list(_ context.Context, c *catalog, names []string) error {
	for _, name := range names {
		offer, err := s.read(name)
		if err != nil {
			return err
		}
		c.candidates[name] = []*candidate{offer}
	}
	return nil
}

func (*localSource) load(context.Context, *catalog, []*candidate) error { return nil }

func (s *localSource) download(_ context.Context, entries []*lockfile.Entry, receive receiver) error {
	for _, e := range entries {
		offer, err := s.read(e.Name)
		if err == nil {
			err = s.send(s.packed, e, offer.needs, artifact.Origin{}, nil, receive)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followLocal brings a locked local skill's content up to date, or says why that takes a new resolution.
func (j *job) followLocal(e *lockfile.Entry) error {
	s, err := j.source(e.Source())
	if err != nil {
		return err
	}
	offer, err := s.(*localSource).read(e.Name)
	if err != nil {
		return err
	}
	if j.Frozen && offer.entry.Content != e.Content || !slices.Equal(slices.Sorted(maps.Keys(offer.needs)), e.Dependencies) {
		return fmt.Errorf("%s has changed in %s", e.Name, e.Path)
	}
	e.Content = offer.entry.Content
	j.warnLeftOut(e, offer)
	return nil
}
