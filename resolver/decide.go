package resolver

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// A decision is given up only when earlier ones rule it out, so their order
// is the whole policy: eager packages, the locked packages that lead to them,
// every other lock, then the remaining packages in the order they were met.
type urgency int

const (
	ordinary urgency = iota
	leadsToEager
	eager
)

// orderLocks lists the preferred packages from the project downwards, so that
// when one of two must move, it is the one that the user is further from.
func (s *solver) orderLocks(roots []*pkg) {
	direct := len(s.packages)
	seen := map[*pkg]bool{}
	visit := func(p *pkg) {
		if p.preferred >= 0 && !seen[p] {
			seen[p] = true
			s.locks = append(s.locks, p)
		}
	}
	for _, p := range roots {
		visit(p)
	}
	parents := map[*pkg][]*pkg{}
	for i := 0; i < len(s.locks); i++ {
		p := s.locks[i]
		for _, d := range sortedDependencies(p.releases[p.preferred].Dependencies) {
			child := s.meet(d.Name)
			parents[child] = append(parents[child], p)
			visit(child)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.problem.Preferred)) {
		visit(s.meet(name))
	}

	var hurry func(*pkg)
	hurry = func(child *pkg) {
		for _, p := range parents[child] {
			if p.urgency == ordinary {
				p.urgency = leadsToEager
				hurry(p)
			}
		}
	}
	for name := range s.eager {
		// The project's own packages are needed from the start.
		if p := s.packages[name]; p != nil && p.id >= direct {
			hurry(p)
		}
	}
}

// decide takes the next step of the search, and reports false if none is left.
func (s *solver) decide() bool {
	p := s.mostUrgent()
	if p == nil {
		return false
	}
	if p.urgency == ordinary && s.holdLock() {
		return true
	}
	i := p.possible().last()
	if p.preferred >= 0 && p.possible().has(p.preferred) {
		i = p.preferred
	}
	// New facts are propagated first: they may rule i out with no backjump.
	if !s.stateFacts(p, i) {
		p.decided = true
		s.levels = append(s.levels, level{start: len(s.trail), nextLock: s.nextLock, decided: p})
		s.assign(p, p.none().add(i, i+1), nil)
	}
	return true
}

// holdLock decides that one more package is either at its preferred version or
// not installed. Doing so before the package is needed keeps a free choice
// elsewhere from moving it.
func (s *solver) holdLock() bool {
	for ; s.nextLock < len(s.locks); s.nextLock++ {
		p := s.locks[s.nextLock]
		held := p.none().add(p.preferred, p.preferred+1).add(p.absent(), p.absent()+1)
		if possible := p.possible(); possible.meets(held) && !possible.within(held) {
			s.levels = append(s.levels, level{start: len(s.trail), nextLock: s.nextLock})
			s.assign(p, possible.and(held), nil)
			return true
		}
	}
	return false
}

func (s *solver) solution() map[string]version.Version {
	picked := make(map[string]version.Version, len(s.packages))
	for name, p := range s.packages {
		if p.decided {
			picked[name] = p.versions[p.possible().last()]
		}
	}
	return picked
}

func (s *solver) await(p *pkg) {
	if !p.waiting && !p.decided && p.needed() {
		p.waiting = true
		heap.Push(&s.waiting, p)
	}
}

func (s *solver) mostUrgent() *pkg {
	for len(s.waiting) > 0 {
		p := s.waiting[0]
		if !p.decided && p.needed() {
			return p
		}
		p.waiting = false
		heap.Pop(&s.waiting)
	}
	return nil
}

// A queue is a heap with the package to decide next on top.
type queue []*pkg

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(p any)   { *q = append(*q, p.(*pkg)) }

func (q queue) Less(i, j int) bool {
	if q[i].urgency != q[j].urgency {
		return q[i].urgency > q[j].urgency
	}
	return q[i].id < q[j].id
}

func (q *queue) Pop() any {
	p := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return p
}
