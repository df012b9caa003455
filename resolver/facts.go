package resolver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// A pkg is a package that the search has met.
type pkg struct {
	name      string
	id        int               // the order of meeting
	versions  []version.Version // by rank, so the best is last
	releases  []*Release        // in the same order
	all       set
	preferred int       // index in versions, or -1
	facts     [][]*fact // by version; nil until a version is first tried

	urgency  urgency
	history  []assignment
	watching []*incompatibility // those on this package that may still come true
	decided  bool
	changed  bool // it is in solver.changed
	waiting  bool // it is in solver.waiting
}

func (p *pkg) absent() int { return len(p.versions) }
func (p *pkg) none() set   { return make(set, p.absent()/64+1) }

// possible is the states that the search has not ruled out.
func (p *pkg) possible() set {
	if len(p.history) == 0 {
		return p.all
	}
	return p.history[len(p.history)-1].possible
}

func (p *pkg) needed() bool { return !p.possible().has(p.absent()) }

// A fact is one thing that the problem states: the project, or some versions
// of a package, have a dependency; or some versions are unusable.
type fact struct {
	from     *pkg // nil for the project
	versions set
	dep      Dependency
	unusable string

	// Set by state.
	stated  bool
	to      *pkg
	allowed set
}

// meet returns the named package, sorting its releases on first use.
func (s *solver) meet(name string) *pkg {
	if p := s.packages[name]; p != nil {
		return p
	}
	given := s.problem.Packages[name]
	p := &pkg{
		name: name, id: len(s.packages), preferred: -1,
		versions: make([]version.Version, len(given)), releases: make([]*Release, len(given)),
	}
	s.packages[name] = p
	for i := range given {
		p.releases[i] = &given[i]
	}
	slices.SortFunc(p.releases, func(a, b *Release) int { return version.Rank(a.Version, b.Version) })
	preferred := s.problem.Preferred[name]
	for i, r := range p.releases {
		p.versions[i] = r.Version
		switch {
		case r.Version.IsZero():
			s.badInput = fmt.Errorf("%s has a release without a version", name)
		case i > 0 && r.Version == p.versions[i-1]:
			s.badInput = fmt.Errorf("%s lists version %s twice", name, r.Version)
		case r.Version == preferred && r.Unusable == "":
			p.preferred = i
		}
	}
	p.all = p.none().add(0, p.absent()+1)
	if s.eager[name] {
		p.urgency = eager
	}
	return p
}

// gatherFacts makes versions that say the same thing share one fact, so that
// one conflict rules them all out.
func (p *pkg) gatherFacts() {
	type key struct{ name, text, unusable string }
	shared := map[key]*fact{}
	p.facts = make([][]*fact, len(p.releases))
	for i, r := range p.releases {
		deps := r.Dependencies
		if r.Unusable != "" {
			deps = []Dependency{{}}
		}
		p.facts[i] = make([]*fact, len(deps))
		for j, d := range deps {
			k := key{d.Name, d.Range.String(), r.Unusable}
			f := shared[k]
			if f == nil {
				f = &fact{from: p, versions: p.none(), dep: d, unusable: r.Unusable}
				shared[k] = f
			}
			f.versions.add(i, i+1)
			p.facts[i][j] = f
		}
	}
}

func compareDependencies(a, b Dependency) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Range.String(), b.Range.String()))
}

func sortedDependencies(deps []Dependency) []Dependency {
	return slices.SortedFunc(slices.Values(deps), compareDependencies)
}

// stateFacts tells the search about version i of p. It reports whether there
// is something to propagate: a new fact, or an old one that rules i out and
// whose effect a backjump undid.
func (s *solver) stateFacts(p *pkg, i int) bool {
	if p.facts == nil {
		p.gatherFacts()
	}
	pending := func(f *fact) bool { return !f.stated || f.to == nil || !f.allowed.meets(f.to.possible()) }
	if !slices.ContainsFunc(p.facts[i], pending) {
		return false
	}
	slices.SortFunc(p.facts[i], func(a, b *fact) int { return compareDependencies(a.dep, b.dep) })
	for _, f := range p.facts[i] {
		if !f.stated {
			s.watch(s.state(f))
		}
	}
	s.touch(p)
	return true
}

// state turns a fact into an incompatibility.
func (s *solver) state(f *fact) *incompatibility {
	f.stated = true
	in := &incompatibility{fact: f}
	if f.from != nil {
		in.add(term{f.from, f.versions})
	}
	if f.unusable == "" {
		f.to = s.meet(f.dep.Name)
		f.allowed = f.to.none()
		for from, to := range f.dep.Range.Spans(f.to.versions) {
			f.allowed.add(from, to)
		}
		in.add(term{f.to, f.to.all.without(f.allowed)})
	}
	return in
}
