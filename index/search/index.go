package search

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// format changes whenever the same document would be indexed differently.
const format = "1"

const (
	formatKey = "format"
	cursorKey = "cursor"
)

var errClosed = errors.New("the index is closed")

// An Index is a search index in a folder. It is safe for concurrent use.
type Index struct {
	dir    string
	lock   *flock.Flock
	queue  *index.AnalysisQueue
	cursor atomic.Int64

	open   sync.RWMutex // Close waits for those who use the engine
	engine index.Index  // nil once closed

	writing sync.Mutex // keeps the cursor in step with the batches

	viewing sync.Mutex
	view    *view // of the snapshot that was last searched
}

// Open opens the index in dir. One that is missing, damaged or in another
// format is replaced by an empty one, whose cursor is 0.
func Open(dir string) (*Index, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open search index: %w", err)
	}
	// With the lock held, a failure to load cannot mean that the index is in use.
	lock := flock.New(filepath.Join(dir, "lock"))
	if ok, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock search index %s: %w", dir, err)
	} else if !ok {
		return nil, fault.Conflict.New("search index %s is in use by another process", dir)
	}
	x := &Index{dir: dir, lock: lock, queue: index.NewAnalysisQueue(1)}
	store := filepath.Join(dir, "bleve")
	err := x.load(store)
	if err != nil {
		if err = os.RemoveAll(store); err == nil {
			err = x.load(store)
		}
	}
	if err != nil {
		x.queue.Close()
		return nil, errors.Join(fmt.Errorf("open search index %s: %w", dir, err), lock.Unlock())
	}
	return x, nil
}

func (x *Index) load(store string) (err error) {
	// bolt trusts the file that it maps, and panics or faults on a damaged one.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("damaged: %v", r)
		}
	}()
	if err := removeDamagedSegments(store); err != nil {
		return err
	}
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path": store,
		// A merge maps all that it reads, so a bound on segments bounds memory.
		"scorchMergePlanOptions": map[string]any{"MaxSegmentSize": 20_000},
	}, x.queue)
	if err != nil {
		return err
	}
	if err := engine.Open(); err != nil {
		return err
	}
	cursor, err := storedCursor(engine)
	if err != nil {
		return errors.Join(err, engine.Close())
	}
	x.engine = engine
	x.cursor.Store(cursor)
	return nil
}

func storedCursor(engine index.Index) (int64, error) {
	r, err := engine.Reader()
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }()
	snapshot := r.(*scorch.IndexSnapshot)
	stored := snapshot.Internal()
	if len(snapshot.Segments()) == 0 && stored[cursorKey] == nil {
		return 0, nil
	}
	if got := string(stored[formatKey]); got != format {
		return 0, fmt.Errorf("format %q is not %q", got, format)
	}
	return strconv.ParseInt(string(stored[cursorKey]), 10, 64)
}

// removeDamagedSegments checks the checksum that ends each segment file, which
// bleve writes but never reads. A file that a crash cut short is not missed;
// without any other, the snapshot that names it fails to load.
func removeDamagedSegments(store string) error {
	entries, err := os.ReadDir(store)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if path := filepath.Join(store, entry.Name()); filepath.Ext(path) == ".zap" && !intact(path) {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func intact(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || info.Size() <= crc32.Size {
		return false
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, f, info.Size()-crc32.Size); err != nil {
		return false
	}
	var want uint32
	return binary.Read(f, binary.BigEndian, &want) == nil && sum.Sum32() == want
}

// Cursor returns the cursor of the last Apply, or 0 for an empty index.
func (x *Index) Cursor() int64 { return x.cursor.Load() }

// Apply removes the named documents, adds or replaces those in put and records
// cursor, all or nothing. When it returns, the change is on disk and
// searchable. Memory grows with the batch; a few hundred documents suit.
func (x *Index) Apply(put []Document, remove []string, cursor int64) error {
	batch := index.NewBatch()
	for _, name := range remove {
		batch.Delete(name)
	}
	stems := stemmer{}
	for _, d := range put {
		doc, err := analyze(d, stems)
		if err != nil {
			return err
		}
		batch.Update(doc)
	}
	batch.SetInternal([]byte(formatKey), []byte(format))
	batch.SetInternal([]byte(cursorKey), strconv.AppendInt(nil, cursor, 10))

	x.writing.Lock()
	defer x.writing.Unlock()
	x.open.RLock()
	defer x.open.RUnlock()
	err := errClosed
	if x.engine != nil {
		err = x.engine.Batch(batch)
	}
	if err != nil {
		return fmt.Errorf("update search index %s: %w", x.dir, err)
	}
	x.cursor.Store(cursor)
	return nil
}

// read calls use with a view that stays valid until it returns.
func (x *Index) read(use func(*view) error) error {
	x.open.RLock()
	defer x.open.RUnlock()
	if x.engine == nil {
		return errClosed
	}
	v, err := x.currentView()
	if err != nil {
		return err
	}
	return errors.Join(use(v), v.snapshot.Close())
}

// currentView takes a reference to the view's snapshot, for the caller to close.
func (x *Index) currentView() (*view, error) {
	x.viewing.Lock()
	defer x.viewing.Unlock()
	r, err := x.engine.Reader()
	if err != nil {
		return nil, err
	}
	if snapshot := r.(*scorch.IndexSnapshot); x.view == nil || x.view.snapshot != snapshot {
		v, err := newView(snapshot, x.view)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		x.view = v
	}
	return x.view, nil
}

// Close waits for calls in progress and releases the folder.
func (x *Index) Close() error {
	x.open.Lock()
	defer x.open.Unlock()
	if x.engine == nil {
		return nil
	}
	err := x.engine.Close()
	x.engine, x.view = nil, nil
	x.queue.Close()
	return errors.Join(err, x.lock.Unlock())
}
