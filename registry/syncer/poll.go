package syncer

import (
	"context"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// Poll syncs each repository once in every interval, until ctx ends. They
// are spread over the interval, and one that is still syncing loses its turn.
func (s *Syncer) Poll(ctx context.Context, interval time.Duration) {
	var syncs sync.WaitGroup
	defer syncs.Wait()
	noWaiting, cancel := context.WithCancel(ctx)
	cancel()
	pause := func(d time.Duration) {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	for ctx.Err() == nil {
		repos, err := s.config.Store.Repos(ctx)
		if err != nil && ctx.Err() == nil {
			s.config.Log.Error("listing repositories to poll", "cause", err)
		}
		if len(repos) == 0 {
			pause(interval)
		}
		for _, repo := range repos {
			if ctx.Err() != nil {
				return
			}
			// A sync logs and records its own failure.
			syncs.Go(func() { _, _ = s.syncOne(noWaiting, repo.ID, new(api.SyncReport)) })
			pause(interval / time.Duration(len(repos)))
		}
	}
}
