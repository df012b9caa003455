package search

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// Check returns an error if the index's files were removed or damaged while
// it was open. Search and Apply check too. After an error, close and reopen it.
func (x *Index) Check() error {
	x.open.RLock()
	defer x.open.RUnlock()
	return x.checked(func() error { return nil })
}

// checked calls use if the files are sound. The caller holds x.open.
func (x *Index) checked(use func() error) error {
	if x.engine == nil {
		return errClosed
	}
	select {
	case <-x.dead:
		return errDead
	default:
	}
	// A merge can retire a segment during the first look.
	if x.watch.check(x.engine, x.store()) != nil {
		if err := x.watch.check(x.engine, x.store()); err != nil {
			return err
		}
	}
	return guarded(use)
}

// guarded makes an error of the panic or memory fault that a damaged mapped file gives.
func guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its files cannot be read: %v", cause)
		}
	}()
	return use()
}

// A watch remembers how sound files looked. bleve never changes a segment, so
// each is read once, and again only if its size or time changes.
type watch struct {
	mu   sync.Mutex
	seen map[string]os.FileInfo
}

func (w *watch) check(engine index.Index, store string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	r, err := engine.Reader()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	root := filepath.Join(store, "root.bolt")
	info, err := checkRoot(root, w.seen[root])
	if err != nil {
		return err
	}
	seen := map[string]os.FileInfo{root: info}
	for _, seg := range r.(*scorch.IndexSnapshot).Segments() {
		file, ok := seg.Segment().(segment.PersistedSegment)
		if !ok {
			continue
		}
		path := file.Path()
		if seen[path], err = os.Stat(path); err != nil {
			return err
		}
		if was, now := w.seen[path], seen[path]; was == nil || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) {
			if err := checkSegment(path); err != nil {
				return err
			}
		}
	}
	w.seen = seen
	return nil
}

// checkRoot tells what it can of the bbolt file that lists the segments, which
// changes with every batch: it stays one file, never shrinks and keeps its magic number.
func checkRoot(path string, was os.FileInfo) (os.FileInfo, error) {
	const magicAt, magic = 16, 0xED0CDAED
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	now, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var found [4]byte
	if _, err := f.ReadAt(found[:], magicAt); err != nil || binary.NativeEndian.Uint32(found[:]) != magic ||
		was != nil && (now.Size() < was.Size() || !os.SameFile(was, now)) {
		return nil, fmt.Errorf("%s is damaged", path)
	}
	return now, nil
}

// checkSegment compares a segment with the checksum that ends it, which bleve writes and never reads.
func checkSegment(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, f, info.Size()-crc32.Size); err != nil {
		return err
	}
	var want uint32
	if binary.Read(f, binary.BigEndian, &want) != nil || want != sum.Sum32() {
		return fmt.Errorf("%s does not match its checksum", path)
	}
	return nil
}

// A roll is a checksum of the names in the index, in any order. Each batch
// records it, to vouch for bleve's list of live documents, which has none.
type roll uint32

func rollFor(name string) roll { return roll(crc32.ChecksumIEEE([]byte(name))) }

func rollOf(v *view) (r roll) {
	for _, d := range v.docs {
		if d.row != nil {
			r += rollFor(d.row.name)
		}
	}
	return r
}

// at is the roll as a batch records it. The cursor has no other checksum.
func (r roll) at(cursor int64) string { return fmt.Sprintf("%08x at %d", uint32(r), cursor) }

// after returns the roll as a batch will leave it.
func (r roll) after(engine index.Index, batch *index.Batch) (roll, error) {
	reader, err := engine.Reader()
	if err != nil {
		return 0, err
	}
	defer func() { _ = reader.Close() }()
	var names []string
	for name, doc := range batch.IndexOps {
		if names = append(names, name); doc != nil {
			r += rollFor(name)
		}
	}
	for _, seg := range reader.(*scorch.IndexSnapshot).Segments() {
		replaced, err := seg.DocNumbers(names)
		if err != nil {
			return 0, err
		}
		for _, n := range replaced.ToArray() {
			name, err := seg.DocID(uint64(n))
			if err != nil {
				return 0, err
			}
			r -= rollFor(string(name))
		}
	}
	return r, nil
}
