package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// findVersion returns the newest version of a skill within a range, from the
// source that the project has for it.
func (j *job) findVersion(ctx context.Context, name string, within version.Range) (*lockfile.Entry, error) {
	c := j.newCatalog()
	c.inherited[name] = j.again(name, "").Dependency
	j.unlocked[name] = true
	if err := c.list(ctx, c.sourceOf(name), []string{name}); err != nil {
		return nil, err
	}
	c.widen(name)
	if within.IsZero() {
		c.withhold()
	}
	best, err := c.newest(ctx, []string{name}, within)
	switch {
	case err != nil:
		return nil, err
	case len(c.candidates[name]) == 0:
		return nil, c.whyMissing[name]()
	case best[0] == nil:
		return nil, fault.NotFound.New("%s has no version that matches %s", name, within)
	}
	e := best[0].entry
	e.Dependencies = slices.Sorted(maps.Keys(best[0].needs))
	return &e, nil
}

// peek takes an entry through the gate, and keeps the author's files open until
// the job ends. use must read them, so that a damaged copy is fetched again.
func (j *job) peek(ctx context.Context, e *lockfile.Entry, use func(*admitted) error) (artifact.Stream, error) {
	var info *artifact.Info
	f := &fetcher{job: j, use: func(a *admitted) error {
		info = a.Info
		return use(a)
	}}
	if err := f.fetch(ctx, []*lockfile.Entry{e}); err != nil {
		return nil, err
	}
	if e.Source().Kind == lockfile.Local { // which is never stored
		s, err := j.source(e.Source())
		if err != nil {
			return nil, err
		}
		return artifact.StreamOf(s.(*localSource).packed.Files), nil
	}
	stored, _, err := j.openStored(e)
	if err != nil {
		return nil, fmt.Errorf("%s in the cache: %w", e, err)
	}
	j.onClose(func() { stored.Close() })
	// Each pass checks the layer against the digest that the gate admitted.
	return func(visit func(artifact.File, io.Reader) error) error { return stored.ReadFiles(info, visit) }, nil
}
