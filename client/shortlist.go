package client

import (
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A shortlist stands for the versions of a skill that are not candidates yet.
// Every tag of a repository is a version of each of its skills, which can make
// hundreds of thousands, and nearly always the best or the locked one is picked.
type shortlist struct {
	count int
	taken []int
	offer func(i int) *candidate
}

// shortlist enters, of a skill's versions, the best, the best in range and the locked one.
func (c *catalog) shortlist(name string, versions []version.Version, offer func(i int) *candidate) {
	within, locked := c.want(name).Range(), c.lockedEntry(name)
	l := shortlist{count: len(versions), offer: offer}
	newest := version.Latest(versions)
	best := version.Latest(slices.DeleteFunc(slices.Clone(versions), func(v version.Version) bool { return !within.Allows(v) }))
	c.candidates[name] = nil
	for i, v := range versions {
		if v.Compare(newest) == 0 || !best.IsZero() && v.Compare(best) == 0 || locked != nil && v.Compare(locked.Version) == 0 {
			l.taken, c.candidates[name] = append(l.taken, i), append(c.candidates[name], offer(i))
		}
	}
	if len(l.taken) < l.count {
		c.shortlists[name] = l
	}
}

// widen enters the rest of a skill's versions.
func (c *catalog) widen(name string) {
	l := c.shortlists[name]
	for i := range l.count {
		if !slices.Contains(l.taken, i) {
			c.candidates[name] = append(c.candidates[name], l.offer(i))
		}
	}
	delete(c.shortlists, name)
}

// widenUnlessBest enters all versions, and reports true, if they could give another
// answer than solution, which is nil after a conflict.
func (c *catalog) widenUnlessBest(solution map[string]version.Version) bool {
	if len(c.shortlists) == 0 {
		return false
	}
	settled := solution != nil
	for name, picked := range solution {
		if e := c.lockedEntry(name); !settled || e != nil && !c.unlocked[name] && e.Version.Compare(picked) == 0 || c.sourceOf(name).Kind != lockfile.Git {
			continue
		}
		within := c.want(name).Range()
		settled = !slices.ContainsFunc(c.candidates[name], func(o *candidate) bool {
			return o.unusable == "" && within.Allows(o.entry.Version) && isBetter(o.entry.Version, picked)
		})
	}
	if !settled {
		for name := range c.shortlists {
			c.widen(name)
		}
	}
	return !settled
}
