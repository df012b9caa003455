package client

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// loadVersion reads the newest version of a skill within a range, through the
// gate, from the source that the project has for it.
func (j *job) loadVersion(ctx context.Context, name string, within version.Range) (*lockfile.Entry, artifact.Config, []artifact.File, error) {
	c := j.newCatalog()
	c.inherited[name] = j.again(name, "").Dependency
	j.unlocked[name] = true
	if err := c.list(ctx, c.sourceOf(name), []string{name}); err != nil {
		return nil, artifact.Config{}, nil, err
	}
	c.widen(name)
	if within.IsZero() {
		c.withhold()
	}
	best, err := c.newest(ctx, []string{name}, within)
	switch {
	case err != nil:
		return nil, artifact.Config{}, nil, err
	case len(c.candidates[name]) == 0:
		return nil, artifact.Config{}, nil, c.whyMissing[name]()
	case best[0] == nil:
		return nil, artifact.Config{}, nil, fault.NotFound.New("%s has no version that matches %s", name, within)
	}
	e := best[0].entry
	e.Dependencies = slices.Sorted(maps.Keys(best[0].needs))
	config, files, err := j.loadEntry(ctx, &e)
	return &e, config, files, err
}

// loadEntry reads the author's files of an entry into memory, through the gate.
func (j *job) loadEntry(ctx context.Context, e *lockfile.Entry) (config artifact.Config, files []artifact.File, err error) {
	f := &fetcher{job: j, use: func(a *admitted) (err error) {
		config = a.Config
		files, err = a.loadFiles()
		return err
	}}
	if err := f.fetch(ctx, []*lockfile.Entry{e}); err != nil {
		return config, nil, err
	}
	return config, files, nil
}
