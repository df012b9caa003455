package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
)

const sourcesAtOnce = 4

// A received artifact is yet to be checked.
type received struct {
	*cache.Pending
	entry *lockfile.Entry
}

// download checks and uses each artifact while the next ones are arriving.
func (f *fetcher) download(ctx context.Context, entries []*lockfile.Entry) error {
	store, err := f.cache()
	if err != nil {
		return err
	}
	batch := store.NewBatch(len(entries))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// An artifact's error cancels the downloads, and is the cause of theirs.
	var failure error
	var failed sync.Once
	use := func(a received) {
		if ctx.Err() != nil {
			a.Discard()
		} else if err := f.useReceived(a, batch); err != nil {
			failed.Do(func() { failure = err })
			cancel()
		}
	}
	queue := make(chan received, 2*runtime.GOMAXPROCS(0))
	drain := func() {
		for a := range queue {
			use(a)
		}
	}
	var workers sync.WaitGroup
	for range max(1, min(len(entries), runtime.GOMAXPROCS(0)-1)) {
		workers.Go(drain)
	}
	err = f.askSources(ctx, entries, func(e *lockfile.Entry, head artifact.Head, writeLayer func(io.Writer) error) error {
		pending, err := store.Receive(head, writeLayer)
		if err != nil {
			return err
		}
		select {
		case queue <- received{pending, e}:
		default: // helping costs less than going to sleep and being woken
			use(received{pending, e})
		}
		return ctx.Err()
	})
	close(queue)
	drain()
	workers.Wait()
	return cmp.Or(failure, err, ctx.Err(), batch.Close())
}

func (f *fetcher) askSources(ctx context.Context, entries []*lockfile.Entry, receive receiver) error {
	var downloads errgroup.Group
	downloads.SetLimit(sourcesAtOnce)
	_ = bySource(entries, (*lockfile.Entry).Source, func(from lockfile.Source, entries []*lockfile.Entry) error {
		downloads.Go(func() error {
			s, err := f.source(from)
			if err != nil {
				return err
			}
			return s.download(ctx, entries, receive)
		})
		return nil
	})
	return downloads.Wait()
}

func (f *fetcher) useReceived(a received, batch *cache.Batch) error {
	e := a.entry
	err := f.admit(e, &a.Copy)
	if err == nil && e.Source().Kind != lockfile.Local {
		return batch.Keep(a.Pending, e.Key())
	}
	if a.Discard(); isBadCopy(err) {
		err = fmt.Errorf("%s from %s: %w", e, f.describe(e.Source()), err)
	}
	return f.settle(e, err)
}
