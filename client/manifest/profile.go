package manifest

import (
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Profile says what one agent may do with the project's skills. Both lists
// hold patterns, as trust rules do.
type Profile struct {
	See []string `toml:"see"` // without the key, every skill
	Run []string `toml:"run"`
}

// Sees reports whether the agent is told of a skill.
func (p Profile) Sees(name string) bool { return p.See == nil || matches(p.See, name) }

// Runs reports whether the agent may run a skill.
func (p Profile) Runs(name string) bool { return p.Sees(name) && matches(p.Run, name) }

// patternsFor returns the patterns that cover a skill, the most specific first.
func patternsFor(name string) []string {
	namespace, _ := skill.Split(name)
	return []string{name, namespace + "/*", "*"}
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patternsFor(name), func(pattern string) bool { return slices.Contains(patterns, pattern) })
}

func (m *Manifest) checkProfiles() (err error) {
	for name, p := range m.Profiles {
		for _, patterns := range [][]string{p.See, p.Run} {
			for i := range patterns {
				if patterns[i], err = ParsePattern(patterns[i]); err != nil {
					return fmt.Errorf("profile %q: %w", name, err)
				}
			}
		}
	}
	return nil
}
