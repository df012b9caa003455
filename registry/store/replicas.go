package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	followInterval = 200 * time.Millisecond
	maxWaiting     = 1024 // callers of CatchUp that one refresh serves

	leaseSeconds = 6
	leaseRenewal = time.Second
	leaseRetry   = 200 * time.Millisecond

	// Replicas' clocks need not agree.
	databaseNow = `CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS BIGINT)`
)

// Follow brings in the changes of other replicas until ctx ends.
func (s *Store) Follow(ctx context.Context, log *slog.Logger) {
	for failing := false; ; {
		var served []chan struct{}
		select {
		case <-ctx.Done():
			return
		case <-time.After(followInterval):
		case first := <-s.waiting:
			served = append(served, first)
		}
		for range len(s.waiting) {
			served = append(served, <-s.waiting)
		}
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		err := s.Refresh(limited)
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("following other replicas", "cause", err)
		}
		failing = err != nil
		for _, done := range served {
			close(done)
		}
	}
}

// CatchUp waits until Follow has every change made before the call. If the
// database is slow it gives up, so that what is cached is still served.
func (s *Store) CatchUp() {
	if !s.at.Shared() {
		return
	}
	done, late := make(chan struct{}), time.After(time.Second)
	select {
	case s.waiting <- done:
	case <-late:
		return
	}
	select {
	case <-done:
	case <-late:
	}
}

// Lease keeps other replicas off a repository until release, or until this
// one has been silent for some seconds. It waits for its turn while patience
// lasts, but takes a free lease regardless. An embedded store needs none.
func (s *Store) Lease(ctx context.Context, patience <-chan struct{}, repo string) (release func(), err error) {
	if !s.at.Shared() {
		return func() {}, nil
	}
	// Through the readers, so that a queue of writes cannot let a lease lapse.
	holder := rand.Text()
	for {
		result, err := s.reader.ExecContext(ctx, `INSERT INTO leases (name, holder, expires) VALUES ($1, $2, `+databaseNow+` + $3)
			ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires WHERE leases.expires <= `+databaseNow,
			repo, holder, leaseSeconds)
		if err != nil {
			return nil, err
		}
		if n, err := result.RowsAffected(); err != nil {
			return nil, err
		} else if n > 0 {
			break
		}
		select {
		case <-patience:
			return nil, fault.Conflict.New("another replica is syncing the repository")
		case <-time.After(leaseRetry):
		}
	}
	s.leases.Store(repo, holder)
	// If one of these fails the lease lapses, and mayPublish notices.
	try := func(query string) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseSeconds*time.Second/2)
		defer cancel()
		_, _ = s.reader.ExecContext(ctx, query+` WHERE name = $1 AND holder = $2`, repo, holder)
	}
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(leaseRenewal):
				try(fmt.Sprintf(`UPDATE leases SET expires = %s + %d`, databaseNow, leaseSeconds))
			}
		}
	}()
	return func() {
		close(stop)
		s.leases.CompareAndDelete(repo, holder)
		try(`DELETE FROM leases`)
	}, nil
}

// mayPublish refuses a replica that has lost its lease, or that lacks a key
// which the registry has gained since it started.
func (s *Store) mayPublish(ctx context.Context, c *change, repo string) error {
	if !s.at.Shared() {
		return nil
	}
	var key, holder string
	err := c.QueryRowContext(ctx, `SELECT COALESCE((SELECT fingerprint FROM rotation), fingerprint),
		COALESCE((SELECT holder FROM leases WHERE name = $1), '') FROM registry`, repo).Scan(&key, &holder)
	if err != nil {
		return err
	}
	if !slices.Contains(s.keys, key) {
		return fault.Hint(fault.Conflict.New("this replica lacks the registry's new signing key, %s", key), "restart it with that key")
	}
	if own, leased := s.leases.Load(repo); leased && own != holder {
		return fault.Conflict.New("this replica stalled, and another took over the sync")
	}
	return nil
}
