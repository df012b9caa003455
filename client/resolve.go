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
	if err := j.checkFrozenPatches(); err != nil {
		return nil, err
	}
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
		return j.newCatalog().resolve(ctx)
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
		e := j.locked.Get(name)
		switch d, direct := j.manifest.Dependencies[name]; {
		case e == nil:
			return nil, fmt.Errorf("it lacks %s", name)
		case direct && !j.suits(e, d):
			return nil, fmt.Errorf("it has %s from another source than %s names", name, manifest.FileName)
		case !d.Range().Allows(e.Version) || d.Channel() != "" && d.Channel() != e.Channel:
			return nil, fmt.Errorf("it has %s, but %s asks for %s", e, manifest.FileName, d.Version)
		}
		e = j.withLocalChoices(e)
		if e.Source().Kind == lockfile.Local {
			if err := j.followLocal(e); err != nil {
				return nil, err
			}
		}
		entries = append(entries, e)
		queue = append(queue, e.Dependencies...)
	}
	l := lockfile.New(entries)
	return l, j.checkSources(l)
}

// withLocalChoices returns a copy of e with what the manifest adds to it.
func (j *job) withLocalChoices(e *lockfile.Entry) *lockfile.Entry {
	chosen := *e
	d := j.manifest.Dependencies[e.Name]
	chosen.As, chosen.Channel = d.As, d.Channel()
	chosen.Patch = j.patchOf(e.Name).digest
	return &chosen
}

func (c *catalog) resolve(ctx context.Context) (*lockfile.Lock, error) {
	c.progress("resolving")
	picked, err := c.pick(ctx)
	if err != nil {
		return nil, err
	}
	c.resolved = map[string]*candidate{}
	entries := make([]*lockfile.Entry, len(picked))
	for i, offer := range picked {
		c.resolved[offer.entry.Name] = offer
		e, err := c.keepPins(offer)
		if err != nil {
			return nil, err
		}
		c.warnLeftOut(e, offer)
		c.warnHeldBack(offer)
		entries[i] = c.withLocalChoices(e)
	}
	l := lockfile.New(entries)
	return l, c.checkSources(l)
}

// pick solves as though pending candidates needed nothing, and again once
// those that it picked are loaded, until it picks only loaded ones.
func (c *catalog) pick(ctx context.Context) ([]*candidate, error) {
	for {
		if err := c.listAll(ctx, c.manifest.Names()); err != nil {
			return nil, err
		}
		c.withhold()
		problem, err := c.problem()
		if err != nil {
			return nil, err
		}
		solution, err := resolver.Solve(ctx, problem)
		if c.widenUnlessBest(problem, solution) {
			continue
		}
		if conflict, ok := errors.AsType[*resolver.Conflict](err); ok {
			return nil, refusedIfRevoked(c.explain(conflict))
		} else if err != nil {
			return nil, err
		}
		var picked []*candidate
		for _, name := range slices.Sorted(maps.Keys(solution)) {
			picked = append(picked, c.find(name, solution[name]))
		}
		if again, err := c.load(ctx, picked); err != nil || !again {
			return picked, err
		}
	}
}

func (c *catalog) problem() (resolver.Problem, error) {
	p := resolver.Problem{Packages: map[string][]resolver.Release{}, Preferred: map[string]version.Version{}, Eager: c.eager}
	for _, name := range c.manifest.Names() {
		if len(c.candidates[name]) == 0 {
			return p, c.whyMissing[name]()
		}
		wanted, err := c.rootRange(name)
		if err != nil {
			return p, err
		}
		p.Root = append(p.Root, resolver.Dependency{Name: name, Range: wanted})
	}
	for name, offers := range c.candidates {
		releases := make([]resolver.Release, len(offers))
		for i, offer := range offers {
			releases[i] = c.release(offer)
		}
		p.Packages[name] = releases
		if e := c.lockedEntry(name); e != nil && !c.unlocked[name] {
			p.Preferred[name] = e.Version
		}
	}
	return p, nil
}

func (j *job) release(offer *candidate) resolver.Release {
	r := resolver.Release{Version: offer.entry.Version, Unusable: offer.unusable}
	for name, text := range offer.needs {
		if offer.entry.Registry != "" && !j.manifest.Dependencies[name].FromRegistry() {
			text = "" // checkSources has the better words for this
		}
		wanted, err := j.neededRange(name, text)
		if err != nil {
			return resolver.Release{Version: r.Version, Unusable: "has a dependency with a range that cannot be read"}
		}
		r.Dependencies = append(r.Dependencies, resolver.Dependency{Name: name, Range: wanted})
	}
	return r
}

// neededRange reads the range that a skill asks of another. One that the
// manifest overrides stands in whatever its version, which is not comparable.
func (j *job) neededRange(name, text string) (version.Range, error) {
	if j.manifest.Dependencies[name].Override {
		text = ""
	}
	return version.ParseRange(text)
}

// keepPins returns the entry for a picked candidate. A version that is locked
// keeps its digests, whatever its registry says of it now.
func (j *job) keepPins(picked *candidate) (*lockfile.Entry, error) {
	e := picked.entry
	e.Dependencies = slices.Sorted(maps.Keys(picked.needs))
	for _, old := range j.locked.All(e.Name) {
		if e.Registry == "" || old.Source() != e.Source() || old.Version.Compare(e.Version) != 0 {
			continue
		}
		if old.Digest != e.Digest {
			return nil, fault.Hint(fault.Refused.New("%s: its registry now gives the digest %s, but %s pins %s", old, e.Digest.Short(), lockfile.FileName, old.Digest.Short()),
				"a published version never changes: the registry or the lockfile has been tampered with")
		}
		return old, nil
	}
	return &e, nil
}

func (j *job) warnLeftOut(e *lockfile.Entry, offer *candidate) {
	for _, problem := range offer.leftOut {
		if !j.isLocked(e) {
			j.warn(fmt.Errorf("%s: %w", e.Name, problem))
		}
	}
}

func (j *job) warnMoved(e *lockfile.Entry) {
	j.warn(fault.Hint(fmt.Errorf("%s: the tag %s has moved in %s; the lockfile keeps what it pinned", e.Name, e.Tag, j.describe(e.Source())),
		"to follow it, `skillpkg remove %s` and install it again", e.Name))
}

func (c *catalog) explain(conflict *resolver.Conflict) error {
	var err error = conflict
	if lines := conflict.Explanation(); lines[0] != conflict.Error() || len(lines) > 2 { // else it only says the same again
		err = fault.Detail(conflict, lines...)
	}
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
