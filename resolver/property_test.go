package resolver

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skillpkg/skillpkg/resolver/version"
)

var names = []string{"a", "b", "c", "d", "e", "f"}

func randomProblem(r *rand.Rand) Problem {
	pool := []string{"1.0.0", "1.1.0", "2.0.0", "2.1.0-rc.1", "3.0.0"}
	ranges := []string{"", "", "*", "^1", ">=1.1", "<3", "2 || 3", "1.0.0 || 3", ">=2.1.0-rc.0", "^2"}
	deps := func(n int) (deps []Dependency) {
		for range n {
			deps = append(deps, Dependency{names[r.IntN(len(names))], version.MustParseRange(ranges[r.IntN(len(ranges))])})
		}
		return deps
	}
	p := Problem{Root: deps(1 + r.IntN(3)), Packages: map[string][]Release{}, Preferred: solution{}}
	locked, eager := r.IntN(2) == 0, r.IntN(3) == 0
	for _, name := range names {
		for _, v := range pool {
			if r.IntN(4) == 0 {
				continue
			}
			release := Release{Version: version.MustParse(v), Dependencies: deps(r.IntN(4))}
			if r.IntN(10) == 0 {
				release.Unusable = "is yanked"
			}
			p.Packages[name] = append(p.Packages[name], release)
		}
		if r.IntN(30) == 0 {
			delete(p.Packages, name)
		}
		if eager && r.IntN(4) == 0 {
			p.Eager = append(p.Eager, name)
		} else if locked && r.IntN(4) > 0 {
			p.Preferred[name] = version.MustParse(pool[r.IntN(len(pool))])
		}
	}
	return p
}

// everySolution is plain exhaustive search.
func everySolution(p Problem, picked solution, todo []Dependency) (all []solution) {
	if len(todo) == 0 {
		return []solution{maps.Clone(picked)}
	}
	d := todo[0]
	if v, ok := picked[d.Name]; ok {
		if !d.Range.Allows(v) {
			return nil
		}
		return everySolution(p, picked, todo[1:])
	}
	for _, r := range p.Packages[d.Name] {
		if r.Unusable == "" && d.Range.Allows(r.Version) {
			picked[d.Name] = r.Version
			all = append(all, everySolution(p, picked, slices.Concat(todo[1:], r.Dependencies))...)
			delete(picked, d.Name)
		}
	}
	return all
}

// moved has a bit for each package that left a usable preferred version.
func moved(p Problem, s solution) (mask int) {
	for i, name := range names {
		if v, ok := s[name]; ok && v != p.Preferred[name] && find(p, name, p.Preferred[name]) != nil {
			mask |= 1 << i
		}
	}
	return mask
}

func TestAgainstExhaustiveSearch(t *testing.T) {
	const cases = 4000
	solvable := 0
	for seed := range uint64(cases) {
		p := randomProblem(rand.New(rand.NewPCG(seed, 1)))
		all := everySolution(p, solution{}, p.Root)
		got, err := Solve(t.Context(), p)
		if len(all) == 0 {
			for _, name := range conflict(t, err).Missing() {
				if len(p.Packages[name]) > 0 {
					t.Fatalf("seed %d: %s is not missing", seed, name)
				}
			}
			continue
		}
		solvable++
		if err != nil || !valid(p, got) {
			t.Fatalf("seed %d: got %v, %v; want one like %v", seed, got, err, all[0])
		}
		for _, other := range all {
			if why := better(p, other, got); why != "" {
				t.Fatalf("seed %d: got %v, but %v %s", seed, got, other, why)
			}
		}
		p.Preferred = got
		if again, err := Solve(t.Context(), p); err != nil || !maps.Equal(again, got) {
			t.Fatalf("seed %d: locked %v, got %v, %v", seed, got, again, err)
		}
	}
	if solvable < cases/5 || solvable > cases*4/5 {
		t.Errorf("%d of %d cases are solvable; the test needs a mix", solvable, cases)
	}
}

// better says how other beats got, if it does.
func better(p Problem, other, got solution) string {
	if len(p.Eager) > 0 {
		for _, d := range sortedDependencies(p.Root) {
			if slices.Contains(p.Eager, d.Name) {
				if version.Rank(other[d.Name], got[d.Name]) > 0 {
					return "has a newer version of the first eager package"
				}
				break
			}
		}
		return ""
	}
	if o, g := moved(p, other), moved(p, got); o != g {
		if o&^g == 0 {
			return "moves fewer locks"
		}
		return ""
	}
	newer := false
	for name, v := range got {
		c := version.Rank(other[name], v)
		if c < 0 {
			return ""
		}
		newer = newer || c > 0
	}
	if newer {
		return "is newer"
	}
	return ""
}

func TestOrderOfInputHasNoEffect(t *testing.T) {
	outcome := func(p Problem) string {
		got, err := Solve(t.Context(), p)
		if err != nil {
			return fmt.Sprint(err, conflict(t, err).Explanation())
		}
		return fmt.Sprint(got)
	}
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 2))
		p := randomProblem(r)
		before := fmt.Sprint(p)
		want := outcome(p)
		if fmt.Sprint(p) != before {
			t.Fatalf("seed %d: Solve changed its input", seed)
		}
		shuffle(r, p.Root)
		shuffle(r, p.Eager)
		for _, name := range names {
			shuffle(r, p.Packages[name])
			for _, release := range p.Packages[name] {
				shuffle(r, release.Dependencies)
			}
		}
		if got := outcome(p); got != want {
			t.Fatalf("seed %d: got %s, then %s", seed, want, got)
		}
	}
}

func shuffle[T any](r *rand.Rand, s []T) {
	r.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
}
