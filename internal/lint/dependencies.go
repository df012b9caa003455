package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/index"
)

// sibling returns the repository's skill of a bare name, or nil.
func (l *linter) sibling(name string) *index.Skill {
	if s := l.byName[name]; s != nil || l.alone {
		return s
	}
	defer l.useTree()()
	if d, err := l.Tree.Discover(); err == nil {
		return d.Find(name)
	}
	return nil
}

// needs returns the bare names that a skill declares. Inferred dependencies
// are left out: two skills that link to each other are no fault.
func needs(s *index.Skill) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Config.Dependencies)), func(key string) bool { return strings.Contains(key, "/") })
}

func (s *subject) checkDependencies() {
	for _, name := range needs(s.Skill) {
		if s.sibling(name) == nil {
			s.setting(name).fail("dependency", "correct the name, or write it as namespace/name", "there is no valid sibling named %s", name)
		}
	}
}

// checkCycles walks depth first, and reports each dependency that leads back.
func (l *linter) checkCycles(subjects []*subject) {
	checked := map[string]*subject{}
	for _, s := range subjects {
		checked[s.Name] = s
	}
	const done = -1
	state := map[string]int{} // done, or one more than the place in trail
	var trail []string
	var visit func(s *index.Skill)
	visit = func(s *index.Skill) {
		trail = append(trail, s.Name)
		state[s.Name] = len(trail)
		for _, name := range needs(s) {
			switch at, next := state[name], l.sibling(name); {
			case at == 0 && next != nil:
				visit(next)
			case at > 0:
				cycle := slices.Concat(trail[at-1:], []string{name})
				if i := slices.IndexFunc(cycle, func(name string) bool { return checked[name] != nil }); i >= 0 {
					checked[cycle[i]].setting(cycle[i+1]).warn("dependency-cycle", "move what they share into a skill of its own",
						"the dependencies form a cycle: %.300s", strings.Join(cycle, " → "))
				}
			}
		}
		trail, state[s.Name] = trail[:len(trail)-1], done
	}
	for _, s := range subjects {
		if state[s.Name] == 0 {
			visit(s.Skill)
		}
	}
}
