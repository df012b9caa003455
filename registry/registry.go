// Package registry puts a skillpkg registry together from its parts:
//
//	git ─► mirror ─► syncer ─► store ─► access ─► server
//	                             └─► finder ────────┘
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/export"
	"github.com/skillpkg/skillpkg/registry/finder"
	"github.com/skillpkg/skillpkg/registry/server"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/registry/syncer"
	"github.com/skillpkg/skillpkg/web"
)

// Config says how to run a registry.
type Config struct {
	Shared Shared
	HTTP   HTTP

	Dir          string        // the data folder; made if missing
	Poll         time.Duration // how often to look for new tags; zero is never
	FetchTimeout time.Duration // for one fetch of one repository; zero is DefaultFetchTimeout
	MaxRepoSize  int64         // in bytes; zero is DefaultMaxRepoSize
	Log          *slog.Logger
}

// DefaultMaxRepoSize bounds the git objects of one repository.
const DefaultMaxRepoSize = 2 << 30

// DefaultFetchTimeout is enough for the first fetch of a large repository.
const DefaultFetchTimeout = 10 * time.Minute

// A Registry is an open data folder, with its background work running.
type Registry struct {
	Handler http.Handler
	Key     *trust.Key // the one for new projects to pin
	// Signers holds one key, or the old and the new while they rotate.
	// Whatever the registry signs, it signs with all of them.
	Signers []*trust.Signer

	log     *slog.Logger
	lock    *flock.Flock
	store   *store.Store
	syncer  *syncer.Syncer
	stop    context.CancelFunc
	running sync.WaitGroup

	http     HTTP
	metrics  http.Handler
	draining atomic.Bool
}

// Open opens the registry in a data folder, and creates what it lacks.
func Open(ctx context.Context, config Config) (_ *Registry, err error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	// Mirrors hold private repositories, and dir may be one that others can read.
	mirrors := filepath.Join(dir, "mirrors")
	if err := os.MkdirAll(mirrors, 0o700); err != nil {
		return nil, err
	}
	r := &Registry{log: config.Log}
	if r.lock, err = lockFolder(dir, "stop it, or give this one its own --data folder"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = r.lock.Close()
		}
	}()
	if r.store, r.Signers, err = openStore(ctx, config); err != nil {
		return nil, err
	}
	token, err := loadAdminToken(config.TokenFile(), !config.Location().Shared())
	if err == nil {
		err = dropForeignIndex(dir, r.store)
	}
	if err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	if config.FetchTimeout == 0 {
		config.FetchTimeout = DefaultFetchTimeout
	}
	r.Key = r.Signers[len(r.Signers)-1].Key
	r.syncer = syncer.New(syncer.Config{
		Dir: mirrors, Store: r.store, Signers: r.Signers, FetchTimeout: config.FetchTimeout, Log: r.log,
		MaxRepoSize: cmp.Or(config.MaxRepoSize, DefaultMaxRepoSize),
	})
	search := finder.New(filepath.Join(dir, "search"), r.store, r.log)
	guard := access.NewGuard(r.store, token)
	r.Handler = (&server.Server{
		Store: r.store, Guard: guard, Syncer: r.syncer, Finder: search, Signers: r.Signers, Log: r.log,
		Pages:     web.New(web.Config{Store: r.store, Guard: guard, Finder: search, Signers: r.Signers, Secret: token, PublicURL: config.HTTP.PublicURL, Log: r.log}),
		Operation: server.Operation{Front: r.newFront(config.HTTP), Exports: export.New(r.store, r.log), Draining: &r.draining},
	}).Routes()

	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	if config.Location().Shared() {
		r.running.Go(func() { r.store.Follow(ctx, r.log) })
	}
	r.running.Go(func() { search.Run(ctx) })
	r.running.Go(func() { r.saveDownloads(ctx) })
	r.running.Go(func() { r.store.KeepDirectory(ctx) })
	if config.Poll > 0 {
		r.running.Go(func() { r.syncer.Poll(ctx, config.Poll) })
	}
	return r, nil
}

func lockFolder(dir, hint string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fault.Hint(fmt.Errorf("another registry is running in %s", dir), "%s", hint)
	}
	return lock, nil
}

// Close stops the background work and releases the data folder.
func (r *Registry) Close() error {
	r.stop()
	r.syncer.Close()
	r.running.Wait()
	return errors.Join(r.store.Close(), r.lock.Close())
}
