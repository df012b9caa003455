package cache

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// A Batch stores the artifacts of one download. It is safe for concurrent use.
type Batch struct {
	cache  *Cache
	packed bool

	mu   sync.Mutex
	pack spill
	rows []byte
	err  error // of a write, after which the pack is of no use
}

// NewBatch returns a batch for about count artifacts, which the caller must close.
func (c *Cache) NewBatch(count int) *Batch {
	return &Batch{cache: c, packed: count >= packFrom, pack: spill{cache: c}}
}

// Keep closes the artifact and stores it under key, by the time that the batch is closed.
func (b *Batch) Keep(p *Pending, key artifact.Digest) error {
	defer p.Discard()
	if _, replaces := b.cache.findPacked(key); !b.packed || p.small == nil || replaces || isFile(b.cache.path(key)) {
		return p.keepAlone(key)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err == nil {
		b.rows = binary.BigEndian.AppendUint32(append(b.rows, key...), uint32(len(p.small)))
		_, b.err = b.pack.Write(p.small)
	}
	return b.err
}

// Close lets others find what was kept.
func (b *Batch) Close() error {
	f := b.pack.file
	if f == nil {
		return b.err
	}
	_, err := f.Write(binary.BigEndian.AppendUint32(b.rows, uint32(len(b.rows)/rowBytes)))
	if err = cmp.Or(b.err, err, f.Close(), os.MkdirAll(b.cache.packsDir(), 0o700)); err == nil {
		err = os.Rename(f.Name(), filepath.Join(b.cache.packsDir(), rand.Text()+packSuffix))
	}
	if err != nil {
		os.Remove(f.Name())
	}
	b.cache.packs.forget()
	return err
}
