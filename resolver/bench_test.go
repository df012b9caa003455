package resolver

import (
	"fmt"
	"strings"
	"testing"
)

// repeat fills in each template with 0 to n-1, which stand for "#".
func repeat(n int, templates ...string) (lines []string) {
	for i := range n {
		for _, t := range templates {
			lines = append(lines, strings.ReplaceAll(t, "#", fmt.Sprint(i)))
		}
	}
	return lines
}

// inStep has n versions of a, each pinning its own version of b.
func inStep(n int, root string) Problem {
	return problem("a, "+root, append(repeat(n, "a 1.#.0: b 1.#.0", "b 1.#.0"), "b 0.1.0")...)
}

func wide(n int, releases ...string) Problem {
	return problem(strings.Join(repeat(n, "p# ^1"), ","), append(repeat(n, releases...), "z 1.0.0")...)
}

func BenchmarkCorpus(b *testing.B) {
	for _, name := range []string{"conflict-common-parent", "deep-complex-conflict", "shared-parent-dependency"} {
		p, _ := loadCase(b, "molinillo-"+name)
		b.Run(name, func(b *testing.B) { run(b, p, true) })
	}
}

func BenchmarkScale(b *testing.B) {
	for _, shape := range []struct {
		name     string
		size     int
		solvable bool
		problem  func(n int) Problem
	}{
		{"versions", 5000, true, func(n int) Problem { return inStep(n, "b") }},
		{"versions-backtrack", 5000, true, func(n int) Problem { return inStep(n, "b 1.0.0") }},
		{"versions-conflict", 5000, false, func(n int) Problem { return inStep(n, "b 0.1.0") }},
		{"versions-deep-backtrack", 5000, true, func(n int) Problem {
			return problem("a, c 1.0.0", repeat(n, "a 1.#.0: b >=1.#.0", "b 1.#.0: c >=1.#.0", "c 1.#.0")...)
		}},
		{"snapshots", 5000, true, func(n int) Problem { return problem("a", repeat(n, "a 0.0.0-2026#-abcdef123456")...) }},
		{"roots", 2000, true, func(n int) Problem { return wide(n, "p# 1.0.0: z", "p# 1.1.0: z ^1") }},
		{"roots-locked", 2000, true, func(n int) Problem {
			p := wide(n, "p# 1.0.0: z", "p# 1.1.0: z ^1")
			p.Preferred = versions(strings.Join(repeat(n, "p# 1.0.0"), " "))
			return p
		}},
		{"roots-backtrack", 2000, true, func(n int) Problem { return wide(n, "p# 1.0.0", "p# 1.1.0: z ^2") }},
		{"roots-deep-backtrack", 2000, true, func(n int) Problem { return wide(n, "p# 1.0.0", "p# 1.1.0: q#", "q# 1.0.0: z ^2") }},
	} {
		for _, n := range []int{shape.size / 4, shape.size} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) { run(b, shape.problem(n), shape.solvable) })
		}
	}
}

func run(b *testing.B, p Problem, solvable bool) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Solve(b.Context(), p); (err == nil) != solvable {
			b.Fatalf("solvable is %v, but the error is %v", solvable, err)
		}
	}
}
