// Package resolver picks one version of each package that a project needs. It
// is PubGrub: it learns from each conflict, finds an answer whenever there is
// one, and otherwise says why there is none. It does no I/O.
package resolver

import (
	"context"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Dependency asks for a package at a version in Range.
type Dependency struct {
	Name  string
	Range version.Range
}

// A Release is one version of a package.
type Release struct {
	Version      version.Version
	Dependencies []Dependency
	// Unusable, if set, is why the release may not be picked, even when it is
	// preferred. It follows the name and version: "is yanked: bad totals".
	Unusable string
}

// A Problem is all that Solve knows. The order of its slices has no effect.
type Problem struct {
	// Root is what the project itself needs.
	Root []Dependency
	// Packages lists each package's releases. One that is absent has none.
	Packages map[string][]Release
	// Preferred holds the locked versions. A package leaves its preferred
	// version only if Root, an Eager package or another preference forces it.
	Preferred map[string]version.Version
	// Eager names the packages being added or updated. As soon as one is
	// needed it gets its best version, even if that moves preferred ones.
	// To update a package, also leave it out of Preferred.
	Eager []string
}

// Solve returns the version of every package that Root needs, directly or
// not: the preferred one, else the newest release, else the newest prerelease.
// Root's own packages have first pick. If there is no solution the error is a
// *Conflict. Solve does not change p.
func Solve(ctx context.Context, p Problem) (map[string]version.Version, error) {
	s := newSolver(p)
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.badInput != nil {
			return nil, s.badInput
		}
		if conflict := s.propagate(); conflict != nil {
			if proof := s.learn(conflict); proof != nil {
				return nil, explain(proof)
			}
		} else if !s.decide() {
			return s.solution(), nil
		}
	}
}
