// Package finder keeps a search index in step with the store, and answers
// searches from it. The index is only ever a copy: if it is lost, damaged or
// ahead of the database, it is built again in the background.
package finder

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/store"
)

const (
	batchSize = 256
	// A search waits this long for an index that is only a few changes behind,
	// so that whoever has just published finds it.
	patience   = time.Second
	fewChanges = 2000

	checkInterval = time.Second
)

// A Finder searches a store. Run must be running for it to find anything.
type Finder struct {
	dir   string
	store *store.Store
	log   *slog.Logger

	hurry chan struct{} // a search is waiting

	mu    sync.Mutex
	state state
}

// A state is the index at one moment.
type state struct {
	index    *search.Index           // nil while it is opened or replaced
	fed      int64                   // it has the changes up to this one
	whole    bool                    // it has caught up with the store since it was opened
	discard  context.CancelCauseFunc // has it replaced
	progress chan struct{}           // closed when the state changes
}

// New returns a finder whose index is in dir.
func New(dir string, s *store.Store, log *slog.Logger) *Finder {
	return &Finder{dir: dir, store: s, log: log,
		hurry: make(chan struct{}, 1), state: state{progress: make(chan struct{})}}
}

// Run feeds the index until ctx ends.
func (f *Finder) Run(ctx context.Context) {
	const soon = 10 * time.Millisecond
	for delay := soon; ; delay = min(4*delay, time.Minute) {
		start := time.Now()
		err := f.follow(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(start) > time.Minute {
			delay = soon
		}
		f.log.Warn("rebuilding the search index", "cause", errors.Join(err, os.RemoveAll(f.dir)))
		if !sleep(ctx, delay, nil) {
			return
		}
	}
}

// follow returns when ctx ends or the index is of no more use.
func (f *Finder) follow(ctx context.Context) error {
	index, err := search.Open(f.dir)
	if err != nil {
		return err
	}
	defer index.Close()
	defer f.publish(state{})
	ctx, discard := context.WithCancelCause(ctx)
	defer discard(nil)
	if cursor, _ := f.store.Cursor(); index.Cursor() > cursor {
		return errors.New("it is ahead of the database")
	}
	now := state{index: index, fed: index.Cursor(), discard: discard}
	f.publish(now)
	for applied := 0; ; {
		cursor, moved := f.store.Cursor()
		updates, err := f.store.Updates(ctx, index.Cursor(), batchSize)
		if err != nil {
			// The index is not at fault, so keep it.
			if !sleep(ctx, time.Second, nil) {
				return context.Cause(ctx)
			}
			f.log.Error("reading changes for search", "cause", err)
			continue
		}
		start := time.Now()
		if err := f.apply(ctx, index, updates); err != nil {
			return err
		}
		applied += len(updates)
		if now.fed = index.Cursor(); len(updates) == batchSize {
			f.publish(now)
			continue
		}
		now.fed, now.whole = max(cursor, now.fed), true
		f.publish(now)
		if applied > fewChanges {
			// Indexing leaves a large heap, just as searches begin to map the index.
			debug.FreeOSMemory()
			applied = 0
		}
		// A long sync changes the same skills again and again; leave it most of the machine.
		rest := min(max(4*time.Since(start), 200*time.Millisecond), 600*time.Millisecond)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(checkInterval):
			if err := index.Check(); err != nil {
				return err
			}
		case <-moved:
			sleep(ctx, rest, f.hurry)
		}
	}
}

func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-wake:
	case <-time.After(d):
	}
	return true
}

func (f *Finder) publish(s state) {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.state.progress)
	s.progress = make(chan struct{})
	f.state = s
}

func (f *Finder) apply(ctx context.Context, index *search.Index, updates []store.Update) error {
	if len(updates) == 0 {
		return nil
	}
	var put []search.Document
	var remove []string
	for _, u := range updates {
		if u.Archived {
			remove = append(remove, u.Name)
		} else {
			d := document(u)
			// A skill whose files cannot be read must not pass for one without code.
			can, err := f.store.Capabilities(ctx, u.Name, u.Content.Digest)
			d.RunsCode = err != nil || can.RunsCode()
			put = append(put, d)
		}
	}
	return index.Apply(put, remove, updates[len(updates)-1].Number)
}

func document(u store.Update) search.Document {
	d := search.Document{
		Name:        u.Name,
		Version:     u.Version,
		Description: u.Config.Description,
		License:     u.Config.License,
		Category:    u.Content.Category,
		Keywords:    u.Content.Keywords,
		Signed:      u.Signed,
		Fingerprint: string(artifact.DigestOf(u.Content.Doc)),
	}
	if doc, err := skill.Parse(u.Content.Doc, u.Config.Name); err == nil {
		d.Body = doc.Body
	}
	return d
}
