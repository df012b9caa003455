package resolver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// problem reads dependencies as "a ^1, b" and releases as
// "a 1.0.0: DEPENDENCIES" or "a 1.0.0! why it is unusable".
func problem(root string, releases ...string) Problem {
	deps := func(text string) (deps []Dependency) {
		for d := range strings.SplitSeq(text, ",") {
			if name, r, _ := strings.Cut(strings.TrimSpace(d), " "); name != "" {
				deps = append(deps, Dependency{name, version.MustParseRange(r)})
			}
		}
		return deps
	}
	p := Problem{Root: deps(root), Packages: map[string][]Release{}}
	for _, line := range releases {
		line, unusable, _ := strings.Cut(line, "! ")
		line, needs, _ := strings.Cut(line, ":")
		name, v, _ := strings.Cut(line, " ")
		p.Packages[name] = append(p.Packages[name], Release{version.MustParse(v), deps(needs), unusable})
	}
	return p
}

func versions(text string) solution {
	s := solution{}
	for pair := range slices.Chunk(strings.Fields(text), 2) {
		s[pair[0]] = version.MustParse(pair[1])
	}
	return s
}

func TestChoices(t *testing.T) {
	const snapshot1, snapshot2 = "0.0.0-20260101000000-ffffffffffff", "0.0.0-20260102000000-000000000000"
	upgrade := []string{"a 1.0.0: z ^1", "a 1.1.0: z ^1", "a 1.2.0: z ^2", "z 1.0.0", "z 1.1.0", "z 2.0.0", "o 1.0.0", "o 2.0.0"}
	for _, tt := range []struct {
		name                string
		problem             Problem
		locked, eager, want string
	}{
		{"release over prerelease", problem("a", "a 1.0.0", "a 2.0.0-rc.1"), "", "", "a 1.0.0"},
		{"newest snapshot", problem("a", "a "+snapshot2, "a "+snapshot1), "", "", "a " + snapshot2},
		{"prerelease as a last resort", problem("a", "a 1.0.0: gone", "a 2.0.0-rc.1"), "", "", "a 2.0.0-rc.1"},
		{"locked prerelease", problem("a", "a 1.0.0", "a 1.0.0-rc.1"), "a 1.0.0-rc.1", "", "a 1.0.0-rc.1"},
		{"unusable though locked", problem("a", "a 1.0.0", "a 2.0.0! is revoked"), "a 2.0.0", "", "a 1.0.0"},
		{"lock that is gone or stale", problem("a", "a 1.0.0", "b 1.0.0"), "a 3.0.0 b 1.0.0 c 1.0.0", "", "a 1.0.0"},
		{"cycle", problem("a", "a 1.0.0: b, a ^1", "a 2.0.0: a ^1", "b 1.0.0: a"), "", "", "a 1.0.0 b 1.0.0"},
		{"direct before indirect", problem("z", "z 2.0.0: a ^1", "z 1.0.0: a ^2", "a 1.0.0", "a 2.0.0"), "", "", "z 2.0.0 a 1.0.0"},
		{"a free choice moves no lock", problem("a, o", upgrade...), "z 1.0.0 o 1.0.0", "", "a 1.1.0 z 1.0.0 o 1.0.0"},
		{"eager moves only what it must", problem("a, o", upgrade...), "z 1.0.0 o 1.0.0", "a", "a 1.2.0 z 2.0.0 o 1.0.0"},
		{"eager keeps its own lock", problem("a", upgrade...), "a 1.0.0 z 1.0.0", "a", "a 1.0.0 z 1.0.0"},
		{"indirect eager keeps its parent", problem("a", upgrade...), "a 1.0.0", "z", "a 1.0.0 z 1.1.0"},
		{"indirect eager moves its child",
			problem("c, p", "p 1.0.0: e", "e 1.0.0: c ^1", "e 2.0.0: c ^2", "c 1.0.0", "c 2.0.0"),
			"p 1.0.0 c 1.0.0", "e", "p 1.0.0 e 2.0.0 c 2.0.0"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.problem.Preferred, tt.problem.Eager = versions(tt.locked), strings.Fields(tt.eager)
			if got, err := Solve(t.Context(), tt.problem); err != nil || !maps.Equal(got, versions(tt.want)) {
				t.Errorf("got %v, %v; want %s", got, err, tt.want)
			}
		})
	}
}

func TestExplanations(t *testing.T) {
	for _, tt := range []struct {
		name    string
		problem Problem
		missing []string
		want    string // the error, then the explanation
	}{
		{"two ranges", problem("fin/summary ^2, text/cleanup ~1.2, other",
			"fin/summary 1.0.0: fin/ledger ^3", "fin/summary 2.0.0: fin/ledger ^3", "fin/summary 2.1.0: fin/ledger ^3",
			"fin/summary 2.2.0: fin/ledger ^3", "fin/ledger 3.0.0: text/cleanup >= 2",
			"text/cleanup 1.2.0", "text/cleanup 2.0.0", "other 1.0.0"), nil, `
no version of text/cleanup fits: the project needs text/cleanup ~1.2, but fin/ledger 3.0.0 needs text/cleanup >= 2
the project needs fin/summary ^2
the project needs text/cleanup ~1.2
fin/summary 2.0.0 to 2.2.0 needs fin/ledger ^3
fin/ledger 3.0.0 needs text/cleanup >= 2
so the project cannot have fin/summary ^2 and text/cleanup ~1.2 together`},
		{"nothing matches", problem("a ^3", "a 1.0.0", "a 1.1.0", "a 2.0.0", "a 3.0.0-rc.1"), nil, `
the project needs a ^3, but a has only 1.0.0 to 2.0.0 and 3.0.0-rc.1
the project needs a ^3, but a has only 1.0.0 to 2.0.0 and 3.0.0-rc.1
so the project cannot have a ^3`},
		{"yanked", problem("a ^2", "a 1.0.0", "a 2.0.0! is yanked: bad\ntotals"), nil, `
the project needs a ^2, but a 2.0.0 is yanked: bad totals
the project needs a ^2
a 2.0.0 is yanked: bad totals
so the project cannot have a ^2`},
		{"missing", problem("a", "a 1.0.0: c", "a 2.0.0: b ^1"), []string{"b", "c"}, `
a 2.0.0 needs b ^1, but b has no versions
the project needs a
a 2.0.0 needs b ^1, but b has no versions
a 1.0.0 needs c, but c has no versions
so the project cannot have a`},
		{"released in step", inStep(200, "b 0.1.0"), nil, `
no version of b fits: the project needs b 0.1.0, but a 1.199.0 needs b 1.199.0
the project needs a
the project needs b 0.1.0
a 1.199.0 needs b 1.199.0
a 1.198.0 needs b 1.198.0
a 1.0.0 to 1.197.0 needs b at 198 other ranges, from "1.0.0" to "1.197.0"
so the project cannot have a and b 0.1.0 together`},
		{"three ranges", problem("a, b, c 1 || 2", "a 1.0.0: c 2 || 3", "b 1.0.0: c 1 || 3", "c 1.0.0", "c 2.0.0", "c 3.0.0"), nil, `
no version of c fits: the project cannot have a, b and c 1 || 2 together
the project needs a
the project needs b
the project needs c 1 || 2
a 1.0.0 needs c 2 || 3
b 1.0.0 needs c 1 || 3
so the project cannot have a, b and c 1 || 2 together`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Solve(t.Context(), tt.problem)
			c := conflict(t, err)
			if got := "\n" + c.Error() + "\n" + strings.Join(c.Explanation(), "\n"); got != tt.want {
				t.Errorf("got:%s\nwant:%s", got, tt.want)
			}
			if !slices.Equal(c.Missing(), tt.missing) {
				t.Errorf("missing %v, want %v", c.Missing(), tt.missing)
			}
		})
	}
}

func conflict(t interface{ Fatalf(string, ...any) }, err error) *Conflict {
	var c *Conflict
	if !errors.As(err, &c) {
		t.Fatalf("got %v, want a conflict", err)
	}
	return c
}

func TestLongChainKeepsBothEnds(t *testing.T) {
	var releases []string
	for i := range 100 {
		releases = append(releases, fmt.Sprintf("p%d 1.0.0: p%d", i, i+1))
	}
	_, err := Solve(t.Context(), problem("p0", releases...))
	lines := conflict(t, err).Explanation()
	if len(lines) != maxCauses+1 || lines[0] != "the project needs p0" ||
		!slices.Contains(lines, "(88 more causes)") || !strings.HasSuffix(lines[maxCauses-1], "p100 has no versions") {
		t.Errorf("got %q", lines)
	}
}

func TestErrorsThatAreNoConflict(t *testing.T) {
	_, err := Solve(t.Context(), problem("a", "a 1.0.0", "a 1.0.0: b"))
	if fmt.Sprint(err) != "a lists version 1.0.0 twice" {
		t.Errorf("got %v", err)
	}
	p := problem("a")
	p.Packages["a"] = []Release{{}}
	if _, err := Solve(t.Context(), p); fmt.Sprint(err) != "a has a release without a version" {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, problem("a", "a 1.0.0")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
