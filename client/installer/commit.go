package installer

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// A swap puts the staged path with in the target's place; with none, it removes the target.
type swap struct {
	target Target
	with   string
	isFile bool
}

// Commit makes all the changes or, if it fails, none. With none to make it writes nothing.
func (w *Workspace) Commit() ([]Backup, error) {
	if w.preview() || len(w.files)+len(w.folders)+len(w.records) == 0 {
		return nil, nil
	}
	if err := w.checkUntouched(); err != nil {
		return nil, err
	}
	next := maps.Clone(w.State)
	for path, record := range w.records {
		if delete(next, path); record != nil {
			next[path] = *record
		}
	}
	slices.SortFunc(w.folders, func(a, b swap) int { return strings.Compare(a.target.Path, b.target.Path) })
	c := commit{w: w, dirs: map[string]bool{}, batches: map[string]bool{}}
	if err := c.run(next); err != nil {
		if undoErr := c.rollBack(); undoErr != nil {
			return nil, fault.Hint(fmt.Errorf("%w; undoing it failed too: %w", err, undoErr), "`skillpkg install` finishes the job")
		}
		os.Remove(w.path(nextFile))
		return nil, err
	}
	return c.backups, nil
}

// checkUntouched catches a person who saved a file while we were downloading.
func (w *Workspace) checkUntouched() error {
	for _, s := range w.folders {
		if !s.target.exists {
			continue // a rename never replaces files that have appeared
		}
		now, err := Look(s.target.Path)
		if err != nil {
			return err
		}
		if now.Stamp != s.target.Stamp {
			return fault.Hint(fmt.Errorf("%s changed while skillpkg was at work", Relative(w.root, s.target.Path)), "run the command again")
		}
	}
	return nil
}

type commit struct {
	w       *Workspace
	undo    []func() error
	dirs    map[string]bool // those known to exist
	batches map[string]bool // whether each was placed whole
	backups []Backup
}

func (c *commit) run(next State) error {
	// Once the lockfile has moved on, nothing else could tell that these folders are ours.
	if c.w.adopted {
		if err := c.w.saveState(); err != nil {
			return err
		}
	}
	// Whatever is there may be a link that came with a clone.
	if err := removeIfThere(c.w.path(nextFile)); err != nil {
		return err
	}
	if err := next.write(c.w.root, c.w.path(nextFile)); err != nil {
		return err
	}
	for _, s := range slices.Concat(c.w.files, c.w.folders) {
		if err := c.apply(s); err != nil {
			// The staged name would only puzzle.
			if link, ok := errors.AsType[*os.LinkError](err); ok {
				err = link.Err
			}
			return fmt.Errorf("cannot write %s: %w", Relative(c.w.root, s.target.Path), err)
		}
	}
	return rename(c.w.path(nextFile), c.w.path(stateFile))
}

func (c *commit) apply(s swap) error {
	path, exists := s.target.Path, s.target.exists
	if !s.isFile {
		if placed, err := c.placeBatch(filepath.Dir(path)); placed || err != nil {
			return err
		}
	}
	if exists && s.target.Backup {
		moved, err := c.backUp(path)
		if err != nil {
			return err
		}
		exists = !moved
	}
	if exists && s.with != "" && exchange(s.with, path) == nil {
		c.undo = append(c.undo, func() error { return exchange(s.with, path) })
		return nil
	}
	if exists {
		aside, err := c.w.scratch(path)
		if err != nil {
			return err
		}
		// One rename replaces a file, so that a manifest is never absent.
		if s.isFile {
			if err := copyAll(path, aside); err != nil {
				return err
			}
			c.undo = append(c.undo, func() error { return rename(aside, path) })
			return rename(s.with, path)
		}
		if err := c.move(path, aside); err != nil {
			return err
		}
	}
	if s.with == "" {
		return nil
	}
	if err := c.mkdirs(filepath.Dir(path)); err != nil {
		return err
	}
	return c.move(s.with, path)
}

func (c *commit) move(from, to string) error {
	if err := rename(from, to); err != nil {
		return err
	}
	c.undo = append(c.undo, func() error { return rename(to, from) })
	return nil
}

func (c *commit) mkdirs(dir string) error {
	if c.dirs[dir] || nearestExisting(dir) == dir {
		c.dirs[dir] = true
		return nil
	}
	if err := c.mkdirs(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	c.undo = append(c.undo, func() error { os.Remove(dir); return nil }) // others may have used it since
	return nil
}

func (c *commit) rollBack() error {
	for _, undo := range slices.Backward(c.undo) {
		if err := undo(); err != nil {
			return err
		}
	}
	return nil
}
