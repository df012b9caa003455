package cache

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// A pack holds the small entries of one large download, since to create a file
// for each would take a tenth of the install. It is the entries, then a row for
// each (its key and its size in 4 bytes), then the number of rows in 4 bytes.
// Numbers are big-endian. A pack never changes, and an entry's own file outranks it.

const (
	packSuffix = ".pack"
	packFrom   = 16 // entries in a download
	keyBytes   = len("sha256:") + 64
	rowBytes   = keyBytes + 4
)

func (c *Cache) packsDir() string { return filepath.Join(c.dir, "packs") }

// packIndex says where the packed entries are. It is read when first needed.
type packIndex struct {
	mu      sync.Mutex
	entries map[artifact.Digest]packedEntry
	open    map[string]*os.File
}

type packedEntry struct {
	pack        string
	start, size int64
}

func (c *Cache) packFiles() (paths []string) {
	files, _ := os.ReadDir(c.packsDir()) // no folder, no packs
	for _, f := range files {
		if strings.HasSuffix(f.Name(), packSuffix) {
			paths = append(paths, filepath.Join(c.packsDir(), f.Name()))
		}
	}
	return paths
}

// packed returns every packed entry. The caller must not change the map.
func (c *Cache) packed() map[artifact.Digest]packedEntry {
	x := &c.packs
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.entries == nil {
		x.entries = map[artifact.Digest]packedEntry{}
		for _, path := range c.packFiles() {
			x.add(path)
		}
	}
	return x.entries
}

func (c *Cache) findPacked(key artifact.Digest) (packedEntry, bool) {
	e, ok := c.packed()[key]
	return e, ok
}

// add passes over a pack whose rows cannot be read. Wrong rows lead to entries that the gate refuses.
func (x *packIndex) add(path string) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	var count [4]byte
	end, err := f.Seek(-int64(len(count)), io.SeekEnd)
	if err == nil {
		_, err = io.ReadFull(f, count[:])
	}
	size := int64(binary.BigEndian.Uint32(count[:])) * int64(rowBytes)
	if err != nil || size > end {
		return
	}
	rows := make([]byte, size)
	if _, err := f.ReadAt(rows, end-size); err != nil {
		return
	}
	for start := int64(0); len(rows) > 0; rows = rows[rowBytes:] {
		e := packedEntry{path, start, int64(binary.BigEndian.Uint32(rows[keyBytes:]))}
		x.entries[artifact.Digest(rows[:keyBytes])], start = e, start+e.size
	}
}

// file returns a pack, which stays open until close.
func (x *packIndex) file(path string) (*os.File, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.open == nil {
		x.open = map[string]*os.File{}
	}
	if x.open[path] == nil {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		x.open[path] = f
	}
	return x.open[path], nil
}

func (x *packIndex) forget() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.entries = nil
}

func (x *packIndex) close() {
	for _, f := range x.open {
		f.Close()
	}
	x.entries, x.open = nil, nil
}
