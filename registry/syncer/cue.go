package syncer

import (
	"github.com/skillpkg/skillpkg/internal/api"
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
