package syncer

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skillpkg/skillpkg/registry/store"
)

// acquire waits, while ctx lasts, for a repository to be free on every replica. One that is free it takes regardless.
func (s *Syncer) acquire(ctx context.Context, id string) (release func(), err error) {
	releaseHere, err := s.acquireHere(ctx, id)
	if err != nil {
		return nil, err
	}
	releaseLease, err := s.config.Store.Lease(s.life, ctx.Done(), id)
	if err != nil {
		releaseHere()
		return nil, err
	}
	return func() { releaseLease(); releaseHere() }, nil
}

func (s *Syncer) acquireHere(ctx context.Context, id string) (release func(), err error) {
	s.mu.Lock()
	for s.busy[id] != nil {
		ended := s.busy[id]
		s.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if err := context.Cause(s.life); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	s.busy[id] = ended
	s.running.Add(1)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, id)
		close(ended)
		s.running.Done()
	}, nil
}

// slow is when a sync stops counting against those that wait to start.
const slow = 200 * time.Millisecond

// pace takes a slot, and gives it back when done is called or the sync turns
// out slow: remotes that hang must not hold every slot.
func pace(slots chan struct{}) (done func()) {
	slots <- struct{}{}
	done = sync.OnceFunc(func() { <-slots })
	time.AfterFunc(slow, done)
	return done
}

// startIndexing waits for a turn. A repository's first indexing, which may take
// minutes, never gets the last one: that is kept for others' new tags.
func (s *Syncer) startIndexing(ctx context.Context, repo *store.Repo) (done func(), err error) {
	lane := s.firstIndexing
	if repo.Refs != "" {
		lane = semaphore.NewWeighted(1)
	}
	if err := lane.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := s.indexing.Acquire(ctx, 1); err != nil {
		lane.Release(1)
		return nil, err
	}
	return func() { s.indexing.Release(1); lane.Release(1) }, nil
}
