package search

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/internal/fault"
)

const cursorKey, rollKey = "cursor", "roll"

var errClosed = errors.New("the index is closed")

// An Index is a search index in a folder. It is safe for concurrent use.
type Index struct {
	dir    string
	lock   *flock.Flock
	queue  *index.AnalysisQueue
	cursor atomic.Int64

	open   sync.RWMutex // Close waits for those who use the engine
	engine index.Index  // nil once closed

	writing sync.Mutex // keeps the cursor and the roll in step with the batches
	roll    roll

	watch watch
	dead  <-chan struct{}

	viewing sync.Mutex
	view    *view // of the snapshot that was last searched
}

// Open opens the index in dir. One that is missing, damaged or in another
// format is replaced by an empty one, whose cursor is 0.
func Open(dir string) (*Index, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open search index: %w", err)
	}
	// An index that is in use has no seal, and must not be taken for damaged.
	lock := flock.New(filepath.Join(dir, "lock"))
	if ok, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock search index %s: %w", dir, err)
	} else if !ok {
		return nil, fault.Conflict.New("search index %s is in use by another process", dir)
	}
	x := &Index{dir: dir, lock: lock, queue: index.NewAnalysisQueue(1)}
	if err := x.load(); err != nil {
		x.queue.Close()
		return nil, errors.Join(fmt.Errorf("open search index %s: %w", dir, err), lock.Unlock())
	}
	return x, nil
}

// store is the folder of bleve's files.
func (x *Index) store() string { return filepath.Join(x.dir, "bleve") }

func (x *Index) load() error {
	crashed, err := unseal(x.store())
	if err != nil {
		return err
	}
	// bleve opens empty, without an error, when it can load no snapshot.
	if err := guarded(func() error { return x.start(crashed) }); err != nil || x.Cursor() == 0 {
		if x.engine != nil {
			_ = x.unlessDead(x.engine.Close) // its files go next
		}
		x.engine, x.view, x.watch.seen = nil, nil, nil
		if err := os.RemoveAll(x.store()); err != nil {
			return err
		}
		if err := x.start(false); err != nil {
			return err
		}
	}
	if err := markOpen(x.store()); err != nil {
		return errors.Join(err, x.engine.Close())
	}
	return nil
}

func (x *Index) start(crashed bool) error {
	x.dead = deathOf(x.store())
	engine, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path": x.store(), "asyncErrorCallbackName": hooks, "eventCallbackName": hooks,
		// A merge maps all that it reads, so a bound on segments bounds memory.
		"scorchMergePlanOptions": map[string]any{"MaxSegmentSize": 20_000},
	}, x.queue)
	if err != nil {
		return err
	}
	if err := engine.Open(); err != nil {
		return err
	}
	x.engine = engine
	return x.read(func(v *view) error {
		recorded := v.snapshot.Internal()
		// Without a cursor it is 0.
		cursor, _ := strconv.ParseInt(string(recorded[cursorKey]), 10, 64)
		x.cursor.Store(cursor)
		if x.roll = rollOf(v); crashed && string(recorded[rollKey]) != x.roll.at(cursor) {
			return errors.New("it does not hold the skills that it recorded")
		}
		return nil
	})
}

// Cursor returns the cursor of the last Apply, or 0 for an empty index.
func (x *Index) Cursor() int64 { return x.cursor.Load() }

// Apply removes the named documents, adds or replaces those in put and records
// cursor, all or nothing. When it returns, the change is searchable.
// Memory grows with the batch; a few hundred documents suit.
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
	batch.SetInternal([]byte(cursorKey), strconv.AppendInt(nil, cursor, 10))

	x.writing.Lock()
	defer x.writing.Unlock()
	x.open.RLock()
	defer x.open.RUnlock()
	var next roll
	err := x.checked(func() (err error) {
		if next, err = x.roll.after(x.engine, batch); err != nil {
			return err
		}
		batch.SetInternal([]byte(rollKey), []byte(next.at(cursor)))
		engine := x.engine
		return x.unlessDead(func() error { return engine.Batch(batch) })
	})
	if err != nil {
		return fmt.Errorf("update search index %s: %w", x.dir, err)
	}
	x.roll = next
	x.cursor.Store(cursor)
	return nil
}

// read calls use with a view that stays valid until it returns.
func (x *Index) read(use func(*view) error) error {
	x.open.RLock()
	defer x.open.RUnlock()
	return x.checked(func() error {
		v, err := x.currentView()
		if err != nil {
			return err
		}
		defer func() { _ = v.snapshot.Close() }()
		return use(v)
	})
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
	damage := x.checked(func() error { return nil })
	err := x.unlessDead(x.engine.Close)
	deaths.Delete(x.store())
	if err == nil && damage == nil {
		err = seal(x.store())
	} else {
		err = errors.Join(err, os.RemoveAll(sealPath(x.store())))
	}
	x.engine, x.view = nil, nil
	x.queue.Close()
	return errors.Join(err, x.lock.Unlock())
}
