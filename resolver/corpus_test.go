package resolver

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/resolver/version"
)

type solution = map[string]version.Version

func loadCase(t testing.TB, name string) (p Problem, expect json.RawMessage) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "resolver"), name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	var c struct {
		Root     map[string]version.Range
		Packages map[string]map[version.Version]map[string]version.Range
		Expect   json.RawMessage
	}
	if err := json.Unmarshal(data, &c); err != nil {
		t.Fatal(err)
	}
	deps := func(ranges map[string]version.Range) (deps []Dependency) {
		for name, r := range ranges {
			deps = append(deps, Dependency{name, r})
		}
		return deps
	}
	p = Problem{Root: deps(c.Root), Packages: map[string][]Release{}}
	for name, releases := range c.Packages {
		for v, ranges := range releases {
			p.Packages[name] = append(p.Packages[name], Release{Version: v, Dependencies: deps(ranges)})
		}
	}
	return p, c.Expect
}

func TestCorpus(t *testing.T) {
	manifest, err := os.ReadFile(testenv.Corpus(t, "resolver/MANIFEST.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			p, expect := loadCase(t, fields[0])
			got, err := Solve(t.Context(), p)
			if fields[1] == "unsat" {
				var c *Conflict
				if !errors.As(err, &c) {
					t.Fatalf("got %v, %v; want a conflict", got, err)
				}
				t.Logf("%v\n%s", c, strings.Join(c.Explanation(), "\n"))
				return
			}
			if err != nil || !valid(p, got) {
				t.Fatalf("got %v, %v; want a valid solution", got, err)
			}
			var want solution
			if err := json.Unmarshal(expect, &want); err != nil {
				t.Fatal(err)
			}
			if fields[1] == "exact" && !maps.Equal(got, want) {
				t.Errorf("got %v\nwant %v", got, want)
			}
			p.Preferred = want
			if got, err := Solve(t.Context(), p); err != nil || !maps.Equal(got, want) {
				t.Errorf("with a lock: got %v, %v\nwant %v", got, err, want)
			}
		})
	}
}

// valid reports whether s meets every dependency and holds nothing else.
func valid(p Problem, s solution) bool {
	reached := map[string]bool{}
	var met func([]Dependency) bool
	met = func(deps []Dependency) bool {
		for _, d := range deps {
			if !d.Range.Allows(s[d.Name]) {
				return false
			}
			if reached[d.Name] {
				continue
			}
			reached[d.Name] = true
			if r := find(p, d.Name, s[d.Name]); r == nil || !met(r.Dependencies) {
				return false
			}
		}
		return true
	}
	return met(p.Root) && len(reached) == len(s)
}

// find returns a usable release, or nil.
func find(p Problem, name string, v version.Version) *Release {
	for i, r := range p.Packages[name] {
		if r.Version == v && r.Unusable == "" {
			return &p.Packages[name][i]
		}
	}
	return nil
}
