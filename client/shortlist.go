package client

import (
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/resolver"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A shortlist stands for the versions of a skill that are not candidates yet.
// Every tag of a repository is a version of each of its skills, which can make
// hundreds of thousands, and nearly always the best or the locked one is picked.
type shortlist struct {
	count   int
	version func(i int) version.Version
	offer   func(i int) *candidate
	needs   []string // of any of the versions, as far as is known
	taken   []int
}

// shortlist enters, of a skill's versions, the best, the best in range and the locked one.
func (c *catalog) shortlist(name string, l shortlist) {
	within := c.want(name).Range()
	var newest, best, locked version.Version
	if e := c.lockedEntry(name); e != nil {
		locked = e.Version
	}
	for i := range l.count {
		v := l.version(i)
		if version.Rank(v, newest) > 0 {
			newest = v
		}
		if version.Rank(v, best) > 0 && within.Allows(v) {
			best = v
		}
	}
	c.candidates[name] = nil
	for i := range l.count {
		if v := l.version(i); v.Compare(newest) == 0 || v.Compare(best) == 0 || v.Compare(locked) == 0 {
			l.taken, c.candidates[name] = append(l.taken, i), append(c.candidates[name], l.offer(i))
		}
	}
	if len(l.taken) < l.count {
		c.shortlists[name] = l
	}
}

// widen enters the rest of each skill's versions, and reports whether there were any.
func (c *catalog) widen(names ...string) (grew bool) {
	for _, name := range names {
		l := c.shortlists[name]
		for i := range l.count {
			if !slices.Contains(l.taken, i) {
				c.candidates[name], grew = append(c.candidates[name], l.offer(i)), true
			}
		}
		delete(c.shortlists, name)
	}
	return grew
}

// widenUnlessBest enters more versions, and reports true, if they could give
// another answer than solution, which is nil after a conflict. They cannot
// where every skill has its first choice.
func (c *catalog) widenUnlessBest(p resolver.Problem, solution map[string]version.Version) bool {
	if len(c.shortlists) == 0 {
		return false
	}
	ranges := make(map[string]version.Range, len(p.Root))
	for _, d := range p.Root {
		ranges[d.Name] = d.Range
	}
	var open []string
	for name, picked := range solution {
		preferred, isLocked := p.Preferred[name]
		if isLocked && picked != preferred || !isLocked && slices.ContainsFunc(c.candidates[name], func(o *candidate) bool {
			return o.unusable == "" && ranges[name].Allows(o.entry.Version) && version.Rank(o.entry.Version, picked) > 0
		}) {
			open = append(open, name)
		}
	}
	if solution != nil && open == nil {
		return false
	}
	// Skills bear on each other only through their dependencies.
	for name, needed := range c.allNeeds() {
		open = append(open, name, needed)
	}
	return c.widen(open...) || solution == nil && c.widen(slices.Collect(maps.Keys(c.shortlists))...)
}
