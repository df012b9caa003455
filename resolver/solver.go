package resolver

import (
	"slices"
	"sort"
)

// A term says that a package is in one of some states.
type term struct {
	pkg    *pkg
	states set
}

// An incompatibility is terms, one a package, that cannot all hold. It states
// a fact or follows from two causes. One with no terms proves failure.
type incompatibility struct {
	terms  []term
	fact   *fact
	causes [2]*incompatibility
}

func (in *incompatibility) add(t term) {
	if t.pkg.all.within(t.states) {
		return // it always holds
	}
	for i, old := range in.terms {
		if old.pkg == t.pkg {
			in.terms[i].states = old.states.and(t.states)
			return
		}
	}
	in.terms = append(in.terms, t)
}

// An assignment narrows what is possible for a package.
type assignment struct {
	possible set
	level    int
	position int              // in solver.trail
	cause    *incompatibility // nil for a decision
}

// A level is a decision and what follows from it. Level 0 has no decision.
type level struct {
	start    int  // in solver.trail
	nextLock int  // solver.nextLock before the decision
	decided  *pkg // the package that it gave a version, if any
	// parked are incompatibilities that cannot come true while the level
	// stands. Off the watch lists, failed versions cost later ones nothing.
	parked []parked
}

type parked struct {
	pkg *pkg
	in  *incompatibility
}

type solver struct {
	problem  Problem
	eager    map[string]bool
	packages map[string]*pkg
	badInput error

	trail    []*pkg // the package of each assignment, oldest first
	levels   []level
	changed  []*pkg           // packages whose watch lists need a look
	conflict *incompatibility // found before the search began

	waiting  queue  // holds at least the needed packages that are undecided
	locks    []*pkg // packages with a preferred version, most important first
	nextLock int
}

func newSolver(problem Problem) *solver {
	s := &solver{problem: problem, eager: map[string]bool{}, packages: map[string]*pkg{}, levels: []level{{}}}
	for _, name := range problem.Eager {
		s.eager[name] = true
	}
	var roots []*pkg
	for _, d := range sortedDependencies(problem.Root) {
		in := s.state(&fact{dep: d})
		if len(in.terms) == 0 && s.conflict == nil {
			s.conflict = in
		}
		s.watch(in)
		s.touch(in.fact.to)
		roots = append(roots, in.fact.to)
	}
	s.orderLocks(roots)
	return s
}

func (s *solver) watch(in *incompatibility) {
	for _, t := range in.terms {
		t.pkg.watching = append(t.pkg.watching, in)
	}
}

func (s *solver) touch(p *pkg) {
	if !p.changed {
		p.changed = true
		s.changed = append(s.changed, p)
	}
}

func (s *solver) assign(p *pkg, possible set, cause *incompatibility) {
	p.history = append(p.history, assignment{possible, len(s.levels) - 1, len(s.trail), cause})
	s.trail = append(s.trail, p)
	s.touch(p)
	s.await(p)
}

// propagate derives all that follows from the changes so far. It stops at an
// incompatibility whose terms all hold, and returns it.
func (s *solver) propagate() *incompatibility {
	conflict := s.conflict
	for i := 0; i < len(s.changed); i++ {
		p := s.changed[i]
		p.changed = false
		if conflict != nil {
			continue
		}
		p.watching = slices.DeleteFunc(p.watching, func(in *incompatibility) bool {
			if conflict != nil {
				return false
			}
			open, count := term{}, 0
			for _, t := range in.terms {
				switch possible := t.pkg.possible(); {
				case !possible.meets(t.states):
					l := &s.levels[t.ruledOutAt()]
					l.parked = append(l.parked, parked{p, in})
					return true
				case !possible.within(t.states):
					open = t
					count++
				}
			}
			switch count {
			case 0:
				conflict = in
			case 1:
				s.assign(open.pkg, open.pkg.possible().without(open.states), in)
			}
			return false
		})
	}
	s.changed = s.changed[:0]
	return conflict
}

// ruledOutAt is the level at which t, which cannot hold, became so.
func (t term) ruledOutAt() int {
	h := t.pkg.history
	if len(h) == 0 {
		return 0
	}
	return h[sort.Search(len(h)-1, func(i int) bool { return !h[i].possible.meets(t.states) })].level
}

// satisfier is the assignment that made t, which holds, do so.
func (t term) satisfier() assignment {
	h := t.pkg.history
	return h[sort.Search(len(h)-1, func(i int) bool { return h[i].possible.within(t.states) })]
}

// learn traces a conflict back to its root cause, remembers that, and undoes
// the decisions that led to it. If no decision did, it returns the proof.
func (s *solver) learn(conflict *incompatibility) (proof *incompatibility) {
	in := conflict
	for len(in.terms) > 0 {
		last, satisfier, previousLevel := in.terms[0], in.terms[0].satisfier(), 0
		for _, t := range in.terms[1:] {
			a := t.satisfier()
			if a.position > satisfier.position {
				last, satisfier, a = t, a, satisfier
			}
			previousLevel = max(previousLevel, a.level)
		}
		if previousLevel < satisfier.level {
			s.backjump(previousLevel)
			if in != conflict {
				s.watch(in)
			}
			s.assign(last.pkg, last.pkg.possible().without(last.states), in)
			return nil
		}
		in = resolve(in, satisfier.cause, last.pkg)
	}
	return in
}

// resolve combines two incompatibilities that both have a term on p. If the
// other terms of both hold, p can be in the states of neither.
func resolve(a, b *incompatibility, p *pkg) *incompatibility {
	in := &incompatibility{causes: [2]*incompatibility{a, b}}
	either := p.none()
	for _, cause := range in.causes {
		for _, t := range cause.terms {
			if t.pkg == p {
				either = either.or(t.states)
			} else {
				in.add(t)
			}
		}
	}
	in.add(term{p, either})
	return in
}

// backjump undoes every level above keep.
func (s *solver) backjump(keep int) {
	undone := s.levels[keep+1:]
	for _, p := range s.trail[undone[0].start:] {
		p.history = p.history[:len(p.history)-1]
	}
	for _, l := range undone {
		for _, w := range l.parked {
			w.pkg.watching = append(w.pkg.watching, w.in)
		}
		if l.decided != nil {
			l.decided.decided = false
			s.await(l.decided)
		}
	}
	s.trail, s.nextLock, s.levels = s.trail[:undone[0].start], undone[0].nextLock, s.levels[:keep+1]
}
