// Package syncer follows git repositories, and publishes each new tag as
// signed artifacts.
//
// One repository has one sync at a time. Fetches run side by side without
// limit, so that a remote that hangs delays no other.
package syncer

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/store"
)

// Config is what a Syncer works with.
type Config struct {
	Dir          string // for the mirrors
	Store        *store.Store
	Signers      []*trust.Signer // each signs every release
	FetchTimeout time.Duration
	MaxRepoSize  int64 // in bytes
	Log          *slog.Logger
}

const (
	maxIndexing = 4  // repositories being indexed at once, which bounds memory
	maxSyncing  = 32 // repositories that one call of Sync starts at once; see pace
)

// A Syncer is safe for concurrent use.
type Syncer struct {
	config        Config
	indexing      *semaphore.Weighted
	firstIndexing *semaphore.Weighted

	// Syncs run under life, not their caller's context: one who stops waiting undoes nothing.
	life    context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	busy     map[string]chan struct{} // by repository; closed when its sync ends
	cued     map[string]bool          // has each repository whose cues are being served; true if one waits
	oversize map[string]oversize      // by mirror
}

// New returns a syncer. Close it.
func New(config Config) *Syncer {
	s := &Syncer{config: config, indexing: semaphore.NewWeighted(maxIndexing), busy: map[string]chan struct{}{}}
	s.firstIndexing, s.cued, s.oversize = semaphore.NewWeighted(maxIndexing-1), map[string]bool{}, map[string]oversize{}
	s.life, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Close ends the syncs in progress and waits for them.
func (s *Syncer) Close() {
	s.mu.Lock()
	s.stop(errors.New("the registry is shutting down"))
	s.mu.Unlock()
	s.running.Wait()
}

// Add follows a repository and syncs it. If it cannot be fetched, nothing changes.
func (s *Syncer) Add(ctx context.Context, by store.Actor, request api.AddRepo) (*api.SyncReport, error) {
	namespace, err := skill.ParseNamespace(request.Namespace)
	if err != nil {
		return nil, err
	}
	remote, err := gitremote.Parse(request.URL)
	if err != nil {
		return nil, err
	}
	id := repoID(namespace, remote)
	release, err := s.acquire(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx = s.life
	repo, err := s.config.Store.Repo(ctx, id)
	if err != nil {
		return nil, err
	}
	isNew := repo == nil
	if isNew {
		repo = &store.Repo{ID: id, Repo: api.Repo{URL: remote.String(), Namespace: namespace}}
	}
	// People copy the URL from `repo list`, which has no credentials: keep the stored ones.
	if isNew || remote.HasCredentials() {
		repo.Remote = remote.WithCredentials()
	}
	if request.Snapshots != nil {
		repo.Snapshots = *request.Snapshots
	}
	if request.TagPrefix != nil {
		repo.TagPrefix = *request.TagPrefix
	}
	predecessor, err := s.predecessor(ctx, repo, request.Replaces)
	if err != nil {
		return nil, err
	}

	report := &api.SyncReport{Published: []api.Published{}}
	fetched, err := s.fetch(ctx, repo)
	if err == nil {
		err = s.config.Store.SaveRepo(ctx, repo, store.RepoChange{By: by, Public: request.Public, IsNew: isNew, HasCredentials: remote.HasCredentials()})
	}
	if err == nil && predecessor != nil {
		err = s.config.Store.TakeOver(ctx, by, repo, predecessor)
	}
	if err == nil {
		err = s.record(ctx, repo, report, s.publish(ctx, repo, fetched, report))
	}
	if err != nil {
		if isNew {
			// A failure here leaves only what the next Add takes over.
			_ = errors.Join(s.config.Store.DropUnusedRepo(context.WithoutCancel(ctx), repo), s.mirrorOf(repo, remote).Remove())
		}
		return nil, err
	}
	return report, s.describe(ctx, repo, report)
}

// Sync syncs the repositories of a namespace; of "", all. One that fails has
// the cause in its report.
func (s *Syncer) Sync(ctx context.Context, namespace string) ([]api.SyncReport, error) {
	repos, err := s.config.Store.Repos(ctx)
	if err != nil {
		return nil, err
	}
	if namespace != "" {
		if namespace, err = skill.ParseNamespace(namespace); err != nil {
			return nil, err
		}
		if repos = slices.DeleteFunc(repos, func(r store.Repo) bool { return r.Namespace != namespace }); len(repos) == 0 {
			return nil, fault.Hint(fault.NotFound.New("namespace %s has no repository", namespace), "see `skillpkg repo list`")
		}
	}
	reports := make([]api.SyncReport, len(repos))
	var group errgroup.Group
	slots := make(chan struct{}, maxSyncing)
	for i := range repos {
		done := pace(slots)
		group.Go(func() error {
			defer done()
			reports[i].Published = []api.Published{}
			repo, err := s.syncOne(ctx, repos[i].ID, &reports[i])
			if err != nil {
				return err
			}
			return s.describe(ctx, repo, &reports[i])
		})
	}
	return reports, group.Wait()
}

// syncOne waits for its turn while ctx lasts. A sync that ran and failed is no error: see the Repo's.
func (s *Syncer) syncOne(ctx context.Context, id string, report *api.SyncReport) (*store.Repo, error) {
	release, err := s.acquire(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx = s.life
	repo, err := s.config.Store.Repo(ctx, id)
	if err != nil {
		return nil, err
	} else if repo == nil {
		return nil, fault.NotFound.New("a repository was removed during the sync")
	}
	fetched, err := s.fetch(ctx, repo)
	if err == nil {
		err = s.publish(ctx, repo, fetched, report)
	}
	if err := s.record(ctx, repo, report, err); err != nil && repo.Error == "" {
		return nil, err
	}
	return repo, nil
}

// record saves and logs how a sync ended, and returns that failure or its own.
func (s *Syncer) record(ctx context.Context, repo *store.Repo, report *api.SyncReport, failure error) error {
	log := s.config.Log.With("namespace", repo.Namespace, "url", repo.URL)
	if failure == nil {
		repo.Error, repo.Synced = "", time.Now().UTC().Truncate(time.Second)
	} else if repo.Error = failure.Error(); ctx.Err() == nil {
		log.Warn("sync failed", "cause", failure)
	}
	if len(report.Published) > 0 {
		log.Info("published", "skills", len(report.Published), "problems", len(repo.Problems))
	}
	if err := s.config.Store.RecordSync(ctx, repo); failure == nil {
		return err
	}
	return failure
}

func (s *Syncer) describe(ctx context.Context, repo *store.Repo, report *api.SyncReport) error {
	err := s.config.Store.Count(ctx, repo)
	report.Repo = repo.Repo
	return err
}

// List returns every repository.
func (s *Syncer) List(ctx context.Context) ([]api.Repo, error) {
	repos, err := s.config.Store.Repos(ctx)
	if err != nil {
		return nil, err
	}
	list := make([]api.Repo, len(repos))
	for i := range repos {
		if err := s.config.Store.Count(ctx, &repos[i]); err != nil {
			return nil, err
		}
		list[i] = repos[i].Repo
	}
	return list, nil
}
