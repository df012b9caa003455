// Package cache keeps artifacts on this machine. It vouches for nothing:
// what comes out goes through the gate like a download.
package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Cache is a folder that any number of processes share.
type Cache struct {
	dir string
	// Writers share this lock, so that whoever gets it alone may sweep up
	// after writers that were killed.
	lock    *flock.Flock
	prepare func() error
	packs   packIndex
}

// Open returns the cache in dir. It touches nothing until something is stored.
func Open(dir string) *Cache {
	c := &Cache{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	c.prepare = sync.OnceValue(func() error {
		err := errors.Join(os.MkdirAll(c.artifacts(), 0o700), os.MkdirAll(c.scratch(), 0o700))
		if err == nil {
			err = c.lock.RLock()
		}
		if err != nil {
			return fault.Hint(fmt.Errorf("cannot write to the cache %s: %w", dir, err), "set SKILLPKG_CACHE to a folder that you can write to")
		}
		return nil
	})
	return c
}

func (c *Cache) artifacts() string { return filepath.Join(c.dir, "artifacts") }
func (c *Cache) scratch() string   { return filepath.Join(c.dir, "skillpkg-tmp") }

func (c *Cache) path(key artifact.Digest) string { return filepath.Join(c.artifacts(), key.Hex()) }

// Close ends this process's use of the cache.
func (c *Cache) Close() {
	c.packs.close()
	if c.lock.Unlock() != nil {
		return
	}
	if leftovers, _ := os.ReadDir(c.scratch()); len(leftovers) == 0 {
		return
	}
	if alone, _ := c.lock.TryLock(); alone {
		leftovers, _ := os.ReadDir(c.scratch())
		for _, e := range leftovers {
			_ = os.RemoveAll(filepath.Join(c.scratch(), e.Name())) // the next run tries again
		}
		_ = c.lock.Unlock()
	}
}

// keys lists the artifacts, and the files that hold one each.
func (c *Cache) keys() (keys []artifact.Digest, files []string) {
	entries, _ := os.ReadDir(c.artifacts()) // no folder, no artifacts
	for _, e := range entries {
		if key := artifact.Digest("sha256:" + e.Name()); key.Valid() {
			keys, files = append(keys, key), append(files, c.path(key))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(keys, maps.Keys(c.packed()))))), files
}

// Heads yields the head of every readable artifact.
func (c *Cache) Heads() iter.Seq[artifact.Head] {
	return func(yield func(artifact.Head) bool) {
		keys, _ := c.keys()
		for _, key := range keys {
			if stored, err := c.Get(key); err == nil {
				stored.Close()
				if !yield(stored.Head) {
					return
				}
			}
		}
	}
}

// Scratch returns a folder for temporary files, which is swept once nobody uses the cache.
func (c *Cache) Scratch() (string, error) { return c.scratch(), c.prepare() }

// Clean deletes every artifact, and returns how many there were and their
// size. It leaves other files alone, in case the folder is not only ours.
func (c *Cache) Clean() (count int, size int64, err error) {
	if _, err := os.Stat(c.artifacts()); errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	}
	keys, files := c.keys()
	c.packs.close()
	for _, path := range append(files, c.packFiles()...) {
		if info, statErr := os.Lstat(path); statErr == nil {
			size, err = size+info.Size(), errors.Join(err, os.Remove(path))
		}
	}
	return len(keys), size, errors.Join(err, c.prepare())
}
