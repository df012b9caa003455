package finder

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/registry/access"
)

// ErrNotReady says that the index is still being opened.
var ErrNotReady = errors.New("search is starting; try again in a moment")

// Results are what the index has for a query.
type Results struct {
	search.Results
	Incomplete bool // the index is being built, and lacks some skills
}

// Search answers q with what the caller may read. If the index fails, it is
// replaced, and the answer comes from as much of the new one as is built.
func (f *Finder) Search(ctx context.Context, caller access.Caller, q search.Query) (_ Results, err error) {
	cursor, _ := f.store.Cursor()
	q.AllNamespaces, q.Readable = false, caller.Namespaces()
	var failed *search.Index
	for range 2 {
		now := f.await(ctx, cursor, failed)
		if now.index == nil || now.index == failed {
			return Results{}, ErrNotReady
		}
		var found search.Results
		if found, err = searchAnyCase(ctx, now.index, q); err == nil || ctx.Err() != nil {
			// A whole index may lag behind a private namespace, which outsiders must not learn.
			return Results{found, now.fed < cursor && (!now.whole || caller.RequireAdmin() == nil)}, err
		}
		now.discard(err)
		failed = now.index
	}
	return Results{}, err
}

// searchAnyCase takes "mit" for "MIT". It goes by the counts, which hold only what the caller may read.
func searchAnyCase(ctx context.Context, index *search.Index, q search.Query) (search.Results, error) {
	results, err := index.Search(ctx, q)
	i := slices.IndexFunc(results.Facets.Licenses, func(c search.Count) bool {
		return c.Value != q.License && strings.EqualFold(c.Value, q.License)
	})
	if results.Total > 0 || i < 0 {
		return results, err
	}
	q.License = results.Facets.Licenses[i].Value
	return index.Search(ctx, q)
}

// await waits a little for an index, other than failed, that has the changes up to cursor.
func (f *Finder) await(ctx context.Context, cursor int64, failed *search.Index) state {
	for deadline := time.Now().Add(patience); ; {
		f.mu.Lock()
		now := f.state
		f.mu.Unlock()
		if behind := cursor - now.fed; now.index != nil && now.index != failed && (behind <= 0 || behind > fewChanges) || time.Now().After(deadline) {
			return now
		}
		select {
		case f.hurry <- struct{}{}:
		default:
		}
		if !sleep(ctx, time.Until(deadline), now.progress) {
			return now
		}
	}
}
