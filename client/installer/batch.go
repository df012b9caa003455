package installer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A batch is the builds for one agent's folder, under the names that they will
// have there. If that folder is new, one rename puts them all in place.
type batch struct {
	dir        string
	slots      map[string]*slot // by target's path
	unfinished int
}

// A slot is the folder in a batch for one target.
type slot struct {
	dir               string
	make              func() error // once
	started, finished bool
}

// Reserve makes the folders for builds that are sure to come, until ctx ends. That
// is a quarter of their work on disk, and needs nothing that is still being fetched.
func (w *Workspace) Reserve(ctx context.Context, targets []string) {
	for i := 0; i < len(targets) && ctx.Err() == nil && !w.preview(); i++ {
		w.mu.Lock()
		_, s, err := w.slotFor(targets[i])
		w.mu.Unlock()
		if err != nil || s.make() != nil {
			return // the build reports it
		}
	}
}

func (w *Workspace) slotFor(target string) (b *batch, s *slot, err error) {
	if b = w.batches[filepath.Dir(target)]; b == nil {
		b = &batch{slots: map[string]*slot{}}
		if b.dir, err = w.scratchLocked(target); err == nil {
			err = os.Mkdir(b.dir, 0o777)
		}
		if err != nil {
			return nil, nil, err
		}
		w.batches[filepath.Dir(target)] = b
	}
	if s = b.slots[target]; s == nil {
		dir := filepath.Join(b.dir, filepath.Base(target))
		s = &slot{dir: dir, make: sync.OnceValue(func() error { return os.Mkdir(dir, 0o777) })}
		b.slots[target] = s
		b.unfinished++
	}
	return b, s, nil
}

// startBuild makes an empty folder from which a rename reaches target.
func (w *Workspace) startBuild(target string) (string, error) {
	s, again, err := w.claim(target)
	if err != nil {
		return "", err
	}
	if err := s.make(); err != nil || !again {
		return s.dir, err
	}
	if err := removeIfThere(s.dir); err != nil {
		return "", err
	}
	return s.dir, os.Mkdir(s.dir, 0o777)
}

// claim reports whether there was a build for target before. The new one
// takes its place, finished or not: a copy may be found bad after it was built.
func (w *Workspace) claim(target string) (s *slot, again bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b, s, err := w.slotFor(target)
	if err != nil {
		return nil, false, err
	}
	if s.finished {
		w.folders = slices.DeleteFunc(w.folders, func(s swap) bool { return s.target.Path == target })
		delete(w.records, target)
		b.unfinished++
	}
	again, s.started, s.finished = s.started, true, false
	return s, again, nil
}

func (w *Workspace) finishBuild(target Target, dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.batches[filepath.Dir(target.Path)]
	b.slots[target.Path].finished = true
	b.unfinished--
	w.folders = append(w.folders, swap{target: target, with: dir})
}

// placeBatch moves the whole batch for dir into place, if nothing is there yet.
func (c *commit) placeBatch(dir string) (placed bool, err error) {
	placed, tried := c.batches[dir]
	if b := c.w.batches[dir]; !tried && b != nil && b.unfinished == 0 {
		if _, statErr := os.Lstat(dir); errors.Is(statErr, fs.ErrNotExist) {
			if err = c.mkdirs(filepath.Dir(dir)); err == nil {
				err = c.move(b.dir, dir)
			}
			placed = err == nil
		}
	}
	c.batches[dir] = placed
	return placed, err
}
