package syncer

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/registry/mirror"
	"github.com/skillpkg/skillpkg/registry/store"
)

// Cue returns at once, and sees to it that a sync of a repository starts after
// now. However many cues come during a sync, one more follows it.
func (s *Syncer) Cue(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, served := s.cued[id]
	if s.cued[id] = true; served || s.life.Err() != nil {
		return
	}
	s.running.Go(func() {
		for s.takeCue(id) {
			_, _ = s.syncOne(s.life, id, new(api.SyncReport)) // it logs and records its own failure
		}
	})
}

func (s *Syncer) takeCue(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.cued[id] {
		delete(s.cued, id)
		return false
	}
	s.cued[id] = false
	return true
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

// An oversize is a fetch that passed the size limit.
type oversize struct {
	refs string
	err  error
}

// download fetches, unless the same refs were too large before: each poll would bring the whole limit again.
func (s *Syncer) download(ctx context.Context, m *mirror.Mirror, refs mirror.Refs) error {
	s.mu.Lock()
	last := s.oversize[m.Dir]
	s.mu.Unlock()
	if last.refs == refs.Fingerprint() {
		return last.err
	}
	err := m.Fetch(ctx, refs)
	if errors.Is(err, mirror.ErrTooLarge) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.oversize[m.Dir] = oversize{refs.Fingerprint(), err}
	}
	return err
}
