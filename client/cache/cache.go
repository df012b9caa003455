// Package cache keeps artifacts on this machine, one file each. It vouches
// for nothing: what comes out goes through the gate like a download.
package cache

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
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

// Get opens the artifact stored under key. The error is fs.ErrNotExist if
// there is none, and a fault.Refused if the file is damaged.
func (c *Cache) Get(key artifact.Digest) (*artifact.Copy, error) {
	if !key.Valid() {
		return nil, fs.ErrNotExist
	}
	f, err := os.Open(c.path(key))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	head, _, err := artifact.ReadFrame(f)
	var start, end int64
	if err == nil {
		start, err = f.Seek(0, io.SeekCurrent)
	}
	if err == nil {
		end, err = f.Seek(0, io.SeekEnd)
	}
	if err != nil {
		f.Close()
		return nil, fault.Refused.New("the file is damaged: %w", err)
	}
	return &artifact.Copy{Head: head, Layer: io.NewSectionReader(f, start, end-start), Closer: f}, nil
}

// Heads yields the head of every readable artifact.
func (c *Cache) Heads() iter.Seq[artifact.Head] {
	return func(yield func(artifact.Head) bool) {
		files, _ := os.ReadDir(c.artifacts()) // no folder, no artifacts
		for _, file := range files {
			if stored, err := c.Get(artifact.Digest("sha256:" + file.Name())); err == nil {
				stored.Close()
				if !yield(stored.Head) {
					return
				}
			}
		}
	}
}

// A Pending artifact is on disk and can be read, but others cannot find it yet.
type Pending struct {
	artifact.Copy
	cache *Cache
	file  *os.File
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 128<<10) }}

// Receive writes an artifact to disk, so that a large one never sits in memory.
// The caller must Keep or Discard it.
func (c *Cache) Receive(head artifact.Head, writeLayer func(io.Writer) error) (*Pending, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(c.scratch(), "")
	if err != nil {
		return nil, err
	}
	p := &Pending{cache: c, file: f}
	w := writers.Get().(*bufio.Writer)
	defer writers.Put(w)
	w.Reset(f)
	// The layer's length is not known yet. It is the rest of the file.
	frame := head.AppendFrame(w.AvailableBuffer(), 0)
	_, _ = w.Write(frame) // Flush reports it
	err = writeLayer(w)
	if err == nil {
		err = w.Flush()
	}
	var end int64
	if err == nil {
		end, err = f.Seek(0, io.SeekCurrent)
	}
	start := int64(len(frame))
	if err != nil {
		p.Discard()
		return nil, err
	}
	p.Copy = artifact.Copy{Head: head, Layer: io.NewSectionReader(f, start, end-start), Closer: f}
	return p, nil
}

// Keep closes the artifact and stores it under key.
func (p *Pending) Keep(key artifact.Digest) error {
	if err := p.file.Close(); err != nil {
		return err
	}
	err := os.Rename(p.file.Name(), p.cache.path(key))
	if err != nil {
		// Windows cannot replace a file that another process is reading. That copy will do.
		if info, statErr := os.Stat(p.cache.path(key)); statErr == nil && info.Mode().IsRegular() {
			return os.Remove(p.file.Name())
		}
	}
	return err
}

// Discard closes the artifact and deletes it.
func (p *Pending) Discard() {
	p.file.Close()
	os.Remove(p.file.Name())
}

// Scratch returns a folder for temporary files, which is swept once nobody uses the cache.
func (c *Cache) Scratch() (string, error) { return c.scratch(), c.prepare() }

// Clean deletes every artifact, and returns how many there were and their
// size. It leaves other files alone, in case the folder is not only ours.
func (c *Cache) Clean() (count int, size int64, err error) {
	files, err := os.ReadDir(c.artifacts())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	}
	for _, file := range files {
		key := artifact.Digest("sha256:" + file.Name())
		if info, statErr := file.Info(); statErr == nil && key.Valid() {
			count, size = count+1, size+info.Size()
			err = errors.Join(err, os.Remove(c.path(key)))
		}
	}
	return count, size, errors.Join(err, c.prepare())
}
