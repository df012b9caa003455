package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/capability"
)

// The memory that each cache may take.
const (
	listCacheBytes  = 80 << 20
	skillCacheBytes = 64 << 20
	headCacheBytes  = 32 << 20
	layerCacheBytes = 96 << 20
)

// A cache holds what warm reads need, so that they make no query.
type cache struct {
	lists  *otter.Cache[string, *List]
	skills *otter.Cache[string, *Skill]
	heads  *otter.Cache[headKey, *Head]
	parts  *otter.Cache[partKey, []byte]

	capabilities *otter.Cache[artifact.Digest, capability.Set]

	refreshing sync.Mutex

	mu      sync.RWMutex
	cursor  int64
	public  map[string]bool  // every namespace
	changed map[string]int64 // every skill, with the number of its last change
	moved   chan struct{}    // closed when cursor moves
}

// Keys hold the number of the skill's last change, so stale entries are never asked for.
type headKey struct {
	changed int64
	version string
}

type partKey struct {
	changed int64
	digest  artifact.Digest
	part    Part
}

func weighted[K comparable, V any](limit uint64, size func(V) int) *otter.Cache[K, V] {
	const overhead = 256
	return otter.Must(&otter.Options[K, V]{
		MaximumWeight: limit,
		Weigher:       func(_ K, v V) uint32 { return uint32(overhead + size(v)) },
	})
}

func newCache() *cache {
	return &cache{
		capabilities: weighted[artifact.Digest](capabilityCacheBytes, capabilitiesSize),

		lists:   weighted[string](listCacheBytes, (*List).size),
		skills:  weighted[string](skillCacheBytes, (*Skill).size),
		heads:   weighted[headKey](headCacheBytes, (*Head).size),
		parts:   weighted[partKey](headCacheBytes, func(b []byte) int { return len(b) }),
		public:  map[string]bool{},
		changed: map[string]int64{},
		moved:   make(chan struct{}),
	}
}

// Refresh brings the caches up to the database. The store calls it after its
// own writes; a process that shares the database must call it to see others'.
func (s *Store) Refresh(ctx context.Context) error {
	c := s.cache
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	var now int64
	if err := s.reader.QueryRowContext(ctx, `SELECT changes FROM registry`).Scan(&now); err != nil || now == c.cursor {
		return err
	}
	if err := s.refreshTokens(ctx, c.cursor); err != nil {
		return err
	}
	public, changed := map[string]bool{}, map[string]int64{}
	if err := collect(ctx, s, changed, `SELECT name, changed FROM skills WHERE changed > $1`, c.cursor); err != nil {
		return err
	}
	// Namespaces come second, so that no skill is seen under an older visibility.
	if err := collect(ctx, s, public, `SELECT name, public FROM namespaces WHERE changed > $1`, c.cursor); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.public, public)
	maps.Copy(c.changed, changed)
	c.cursor = now
	close(c.moved)
	c.moved = make(chan struct{})
	return nil
}

// collect reads rows of a name and a value into a map.
func collect[V any](ctx context.Context, s *Store, into map[string]V, query string, args ...any) error {
	return s.each(ctx, func(rows *sql.Rows) error {
		var name string
		var value V
		err := rows.Scan(&name, &value)
		into[name] = value
		return err
	}, query, args...)
}

// Cursor returns the number of the last change, and a channel that closes at the next.
func (s *Store) Cursor() (int64, <-chan struct{}) {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.cursor, s.cache.moved
}

// Public reports whether a namespace exists and is public.
func (s *Store) Public(namespace string) bool {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return s.cache.public[namespace]
}

// Namespaces returns every namespace, in no set order.
func (s *Store) Namespaces() []string {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return slices.Collect(maps.Keys(s.cache.public))
}

// Names returns the name of every skill, in no set order.
func (s *Store) Names() []string {
	s.cache.mu.RLock()
	defer s.cache.mu.RUnlock()
	return slices.Collect(maps.Keys(s.cache.changed))
}

// lastChange returns the number that a cached skill must have reached to be current.
func (c *cache) lastChange(name string) (number int64, exists bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	number, exists = c.changed[name]
	return number, exists
}
