package installer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A batch is the builds for one agent's folder, under the names that they will
// have there. If that folder is new, one rename puts them all in place.
type batch struct {
	dir        string
	unfinished map[string]bool // by the target's path
}

// startBuild makes an empty folder from which a rename reaches target.
func (w *Workspace) startBuild(target string) (string, error) {
	b, again, err := w.joinBatch(target)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(b.dir, filepath.Base(target))
	if again {
		if err := removeIfThere(dir); err != nil {
			return "", err
		}
	}
	return dir, os.Mkdir(dir, 0o777)
}

// joinBatch reports whether a build for target was started before, and given up.
func (w *Workspace) joinBatch(target string) (b *batch, again bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b = w.batches[filepath.Dir(target)]; b == nil {
		b = &batch{unfinished: map[string]bool{}}
		if b.dir, err = w.scratchLocked(target); err == nil {
			err = os.Mkdir(b.dir, 0o777)
		}
		if err != nil {
			return nil, false, err
		}
		w.batches[filepath.Dir(target)] = b
	}
	again, b.unfinished[target] = b.unfinished[target], true
	return b, again, nil
}

func (w *Workspace) finishBuild(target Target, dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.batches[filepath.Dir(target.Path)].unfinished, target.Path)
	w.folders = append(w.folders, swap{target: target, with: dir})
}

// placeBatch moves the whole batch for dir into place, if nothing is there yet.
func (c *commit) placeBatch(dir string) (placed bool, err error) {
	placed, tried := c.batches[dir]
	if b := c.w.batches[dir]; !tried && b != nil && len(b.unfinished) == 0 {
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
