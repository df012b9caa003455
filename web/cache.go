package web

import (
	"context"
	"runtime"

	"github.com/maypok86/otter/v2"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

const cacheBytes = 64 << 20

// A cache holds what follows from a layer's bytes, and so never goes stale.
// It holds nothing that depends on who asks.
type cache struct {
	entries *otter.Cache[cacheKey, cacheEntry]
	slots   chan struct{} // a load may hold all the text of two layers, so few run at once
}

type cacheKey struct {
	layer artifact.Digest
	what  string
}

type cacheEntry struct {
	value any
	size  int
}

func newCache() *cache {
	return &cache{otter.Must(&otter.Options[cacheKey, cacheEntry]{
		MaximumWeight: cacheBytes,
		Weigher:       func(k cacheKey, e cacheEntry) uint32 { return uint32(256 + len(k.what) + e.size) },
	}), make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))}
}

// cached returns what load makes of a layer. load also gives the bytes that its result holds.
func cached[T any](ctx context.Context, c *cache, key cacheKey, load func(context.Context) (T, int, error)) (T, error) {
	// Visitors share one load, so the first to leave must not end it.
	entry, err := c.entries.Get(context.WithoutCancel(ctx), key, otter.LoaderFunc[cacheKey, cacheEntry](
		func(ctx context.Context, _ cacheKey) (cacheEntry, error) {
			c.slots <- struct{}{}
			defer func() { <-c.slots }()
			value, size, err := load(ctx)
			return cacheEntry{value, size}, err
		}))
	value, _ := entry.value.(T)
	return value, err
}
