package syncer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/registry/mirror"
	"github.com/skillpkg/skillpkg/registry/store"
)

func (s *Syncer) mirrorOf(repo *store.Repo, remote gitremote.Remote) *mirror.Mirror {
	return &mirror.Mirror{Dir: filepath.Join(s.config.Dir, repo.ID+".git"), Remote: remote, Head: repo.Snapshots, Timeout: s.config.FetchTimeout, MaxSize: s.config.MaxRepoSize}
}

// A fetch is a mirror that has something new.
type fetch struct {
	mirror *mirror.Mirror
	refs   string
}

// fetch returns nil if neither the remote nor the settings have changed.
func (s *Syncer) fetch(ctx context.Context, repo *store.Repo) (*fetch, error) {
	remote, err := gitremote.Parse(repo.Remote)
	if err != nil {
		return nil, err
	}
	m := s.mirrorOf(repo, remote)
	refs, err := m.List(ctx)
	if err != nil {
		return nil, err
	}
	fingerprint := fmt.Sprintf("%s %t %q", refs.Fingerprint(), repo.Snapshots, repo.TagPrefix)
	if keys, err := s.config.Store.TagKeys(ctx, repo.Namespace); err != nil {
		return nil, err
	} else if len(keys) > 0 {
		fingerprint += fmt.Sprintf(" %x", sha256.Sum256(fmt.Append(nil, keys)))
	}
	if fingerprint == repo.Refs {
		return nil, nil
	}
	return &fetch{m, fingerprint}, s.download(ctx, m, refs)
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
