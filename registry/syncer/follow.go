package syncer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/store"
)

func repoID(namespace string, remote gitremote.Remote) string {
	sum := sha256.Sum256([]byte(namespace + "/" + remote.Identity()))
	return hex.EncodeToString(sum[:10])
}

// Matching returns the followed repositories that ref may mean.
func (s *Syncer) Matching(ctx context.Context, ref api.RepoRef) ([]store.Repo, error) {
	remote, err := gitremote.Parse(ref.URL)
	if err == nil && ref.Namespace != "" {
		ref.Namespace, err = skill.ParseNamespace(ref.Namespace)
	}
	if err != nil {
		return nil, err
	}
	repos, err := s.config.Store.Repos(ctx)
	return slices.DeleteFunc(repos, func(r store.Repo) bool {
		return r.ID != repoID(r.Namespace, remote) || ref.Namespace != "" && ref.Namespace != r.Namespace
	}), err
}

// Remove stops following a repository, without waiting for a sync that hangs.
func (s *Syncer) Remove(ctx context.Context, by store.Actor, repo *store.Repo) error {
	if err := s.config.Store.RemoveRepo(ctx, by, repo); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil
	}
	id, m := repo.ID, s.mirrorOf(repo, gitremote.Remote{})
	delete(s.oversize, m.Dir)
	s.running.Go(func() {
		release, err := s.acquire(s.life, id)
		if err != nil {
			return
		}
		defer release()
		if err := m.Remove(); err != nil {
			s.config.Log.Warn("deleting the mirror of a removed repository", "cause", err)
		}
	})
	return nil
}

// predecessor returns the removed repository at url, whose names
// repo is to take over; for no url, nil.
func (s *Syncer) predecessor(ctx context.Context, repo *store.Repo, url string) (*store.Repo, error) {
	if url == "" {
		return nil, nil
	}
	remote, err := gitremote.Parse(url)
	if err != nil {
		return nil, err
	}
	id := repoID(repo.Namespace, remote)
	if removed, err := s.config.Store.WasRemoved(ctx, id); err != nil {
		return nil, err
	} else if !removed || id == repo.ID {
		return nil, fault.Hint(fault.Conflict.New("%s is no other, removed repository of namespace %s", remote, repo.Namespace),
			"if it is still followed: skillpkg repo remove %s --namespace %s", remote, repo.Namespace)
	}
	repo.Refs = "" // so that every tag is read again
	return &store.Repo{ID: id, Repo: api.Repo{URL: remote.String()}}, nil
}

// Progress says what became of a tag, after a sync if the request asks for one and its author is a publisher.
func (s *Syncer) Progress(ctx context.Context, repo *store.Repo, request api.ProgressRequest, isPublisher bool) (p api.Progress, err error) {
	if p.Fresh = request.Sync && isPublisher; p.Fresh {
		if repo, err = s.syncOne(ctx, repo.ID, new(api.SyncReport)); err != nil {
			return p, err
		}
	}
	if p.Repo = repo.Repo; !isPublisher {
		p.Error = ""
	}
	p.Problems = slices.DeleteFunc(p.Problems, func(problem api.Problem) bool {
		// A problem that several tags have is listed under the last.
		return request.Tag == "" || problem.Tag != request.Tag && (problem.MoreTags == 0 || !isPublisher)
	})
	states, err := s.config.Store.States(ctx, repo.ID)
	if err != nil {
		return p, err
	}
	keys, err := s.config.Store.TagKeys(ctx, repo.Namespace)
	p.Owns, p.SignedTags = slices.Sorted(maps.Keys(states)), len(keys) > 0
	return p, err
}
