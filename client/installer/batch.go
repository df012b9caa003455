package installer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A batch is the builds for one agent's folder, under the names that they will
// have there. If that folder is new, one rename puts them all in place.
type batch struct {
	dir        string
	finished   map[string]bool // for each build that was started, by its target's path
	unfinished int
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

// joinBatch reports whether there was a build for target before. The new one
// takes its place, finished or not: a copy may be found bad after it was built.
func (w *Workspace) joinBatch(target string) (b *batch, again bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b = w.batches[filepath.Dir(target)]; b == nil {
		b = &batch{finished: map[string]bool{}}
		if b.dir, err = w.scratchLocked(target); err == nil {
			err = os.Mkdir(b.dir, 0o777)
		}
		if err != nil {
			return nil, false, err
		}
		w.batches[filepath.Dir(target)] = b
	}
	finished, again := b.finished[target]
	if finished {
		w.folders = slices.DeleteFunc(w.folders, func(s swap) bool { return s.target.Path == target })
		delete(w.records, target)
	}
	if b.finished[target] = false; finished || !again {
		b.unfinished++
	}
	return b, again, nil
}

func (w *Workspace) finishBuild(target Target, dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.batches[filepath.Dir(target.Path)]
	b.finished[target.Path] = true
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
