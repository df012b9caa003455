package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// lock returns the lock that the manifest calls for: the present one if it
// will do, which takes no network, or else a new resolution.
func (j *job) lock(ctx context.Context) (*lockfile.Lock, error) {
	l, stale := j.reuseLock()
	if stale == nil && j.Frozen && !l.Equal(j.locked) {
		stale = errors.New("it holds skills or names that are no longer asked for")
	}
	switch {
	case j.Frozen && !j.lockFile.exists:
		return nil, fault.Hint(fmt.Errorf("there is no %s", lockfile.FileName), "run `skillpkg install`, and commit the lockfile")
	case j.Frozen && stale != nil:
		return nil, fault.Hint(fmt.Errorf("%s is out of date: %w", lockfile.FileName, stale), "run `skillpkg install`, and commit the lockfile")
	case stale != nil || len(j.unlocked) > 0:
		return j.resolve(ctx)
	}
	return l, nil
}

// reuseLock returns what the manifest needs of the present lock, or why that is not enough.
func (j *job) reuseLock() (*lockfile.Lock, error) {
	if j.locked.Conflicted {
		return nil, errors.New("it has a merge conflict")
	}
	queue := j.manifest.Names()
	seen := make(map[string]bool, len(queue))
	var entries []*lockfile.Entry
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		e, d := j.locked.Get(name), j.manifest.Dependencies[name]
		wanted, _ := d.Range() // the manifest has checked it
		switch {
		case e == nil:
			return nil, fmt.Errorf("it lacks %s", name)
		case !j.comesFromItsSource(e):
			return nil, fmt.Errorf("it has %s from another source than %s names", name, manifest.FileName)
		case !wanted.Allows(e.Version):
			return nil, fmt.Errorf("it has %s, but %s asks for %s", e, manifest.FileName, wanted)
		}
		entries = append(entries, j.withLocalChoices(e))
		queue = append(queue, e.Dependencies...)
	}
	return lockfile.New(entries), nil
}

// comesFromItsSource keeps a lockfile from choosing a source: the manifest does.
func (j *job) comesFromItsSource(e *lockfile.Entry) bool {
	return e.Registry == j.registryOf(e.Name)
}

// withLocalChoices returns a copy of e with what the manifest adds to it.
func (j *job) withLocalChoices(e *lockfile.Entry) *lockfile.Entry {
	chosen := *e
	chosen.As = j.manifest.Dependencies[e.Name].As
	return &chosen
}

// A candidate is one version that a source offers.
type candidate struct {
	entry    lockfile.Entry    // as far as the source's listing tells
	needs    map[string]string // its dependencies, with their ranges
	unusable string            // why it may not be picked
}

// A catalog is the candidates that one resolution has heard of.
type catalog struct {
	candidates map[string][]*candidate
	whyMissing map[string]func() error // for a name with no candidates
}

func (j *job) resolve(ctx context.Context) (*lockfile.Lock, error) {
	j.progress("resolving")
	c := &catalog{candidates: map[string][]*candidate{}, whyMissing: map[string]func() error{}}
	if err := j.list(ctx, c, j.manifest.Names()); err != nil {
		return nil, err
	}
	problem, err := j.problem(c)
	if err != nil {
		return nil, err
	}
	solution, err := resolver.Solve(ctx, problem)
	if conflict, ok := errors.AsType[*resolver.Conflict](err); ok {
		return nil, c.explain(conflict)
	} else if err != nil {
		return nil, err
	}
	j.resolved = map[string]*candidate{}
	var entries []*lockfile.Entry
	for _, name := range slices.Sorted(maps.Keys(solution)) {
		picked := c.find(name, solution[name])
		j.resolved[name] = picked
		e, err := j.keepPins(picked)
		if err != nil {
			return nil, err
		}
		entries = append(entries, j.withLocalChoices(e))
	}
	return lockfile.New(entries), nil
}

func (c *catalog) find(name string, v version.Version) *candidate {
	for _, offer := range c.candidates[name] {
		if offer.entry.Version.String() == v.String() {
			return offer
		}
	}
	return nil
}

// list adds the candidates for names, and for all that those may need.
func (j *job) list(ctx context.Context, c *catalog, names []string) error {
	for len(names) > 0 {
		if err := j.listRegistries(ctx, c, names); err != nil {
			return err
		}
		unlisted := map[string]bool{}
		for _, offers := range c.candidates {
			for _, offer := range offers {
				for name := range offer.needs {
					if _, listed := c.candidates[name]; !listed {
						unlisted[name] = true
					}
				}
			}
		}
		names = slices.Sorted(maps.Keys(unlisted))
	}
	return nil
}

func (j *job) problem(c *catalog) (resolver.Problem, error) {
	p := resolver.Problem{Packages: map[string][]resolver.Release{}, Preferred: map[string]version.Version{}, Eager: j.eager}
	for _, name := range j.manifest.Names() {
		if len(c.candidates[name]) == 0 {
			return p, c.whyMissing[name]()
		}
		wanted, _ := j.manifest.Dependencies[name].Range() // the manifest has checked it
		p.Root = append(p.Root, resolver.Dependency{Name: name, Range: wanted})
	}
	for name, offers := range c.candidates {
		for _, offer := range offers {
			p.Packages[name] = append(p.Packages[name], offer.release())
		}
	}
	for _, e := range j.locked.Entries {
		wanted, _ := j.manifest.Dependencies[e.Name].Range()
		if _, taken := p.Preferred[e.Name]; taken || j.unlocked[e.Name] || !j.comesFromItsSource(e) || !wanted.Allows(e.Version) {
			continue
		}
		p.Preferred[e.Name] = e.Version
	}
	return p, nil
}

func (c *candidate) release() resolver.Release {
	r := resolver.Release{Version: c.entry.Version, Unusable: c.unusable}
	for name, text := range c.needs {
		wanted, err := version.ParseRange(text)
		if err != nil {
			return resolver.Release{Version: r.Version, Unusable: "has a dependency with a range that cannot be read"}
		}
		r.Dependencies = append(r.Dependencies, resolver.Dependency{Name: name, Range: wanted})
	}
	return r
}

// keepPins returns the entry for a picked candidate. A version that is locked
// keeps its digests, whatever its source says of it now.
func (j *job) keepPins(picked *candidate) (*lockfile.Entry, error) {
	e := picked.entry
	e.Dependencies = slices.Sorted(maps.Keys(picked.needs))
	for _, old := range j.locked.All(e.Name) {
		if old.Version.Compare(e.Version) != 0 || !old.SameSource(&e) {
			continue
		}
		if old.Digest != e.Digest {
			return nil, fault.Hint(fault.Refused.New("%s: its source now gives the digest %s, but %s pins %s", old, e.Digest.Short(), lockfile.FileName, old.Digest.Short()),
				"a published version never changes: the source or the lockfile has been tampered with")
		}
		return old, nil
	}
	return &e, nil
}

func (c *catalog) explain(conflict *resolver.Conflict) error {
	err := fault.Detail(conflict, conflict.Explanation()...)
	for _, name := range conflict.Missing() {
		if why := c.whyMissing[name]; why != nil {
			err = fault.Hint(err, "%s", why())
			for _, hint := range fault.Hints(why()) {
				err = fault.Hint(err, "%s", hint)
			}
			return err
		}
	}
	return fault.Hint(err, "`skillpkg info NAME` lists a skill's versions, and `skillpkg install NAME@RANGE` changes what the project asks for")
}
