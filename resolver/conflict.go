package resolver

import (
	"cmp"
	"fmt"
	"slices"
)

// A Conflict says why a problem has no solution.
type Conflict struct {
	summary     string
	explanation []string
	missing     []string
}

// Error names the clash in one line.
func (c *Conflict) Error() string { return c.summary }

// Explanation is the chain of causes, a line each, from the project down to
// the clash, and then a conclusion.
func (c *Conflict) Explanation() []string { return slices.Clone(c.explanation) }

// Missing lists, sorted, the packages in the chain that have no versions.
func (c *Conflict) Missing() []string { return slices.Clone(c.missing) }

const (
	maxCauses   = 14 // lines of an explanation, but for the conclusion
	maxAlike    = 3  // lines on what one package needs of another
	maxCompared = 64 // facts on one package searched for two that clash
)

// explain reports the facts that a proof rests on. The steps between them are
// left out: they are many, and only a fact is something a person can change.
func explain(proof *incompatibility) *Conflict {
	facts := chain(premises(proof))
	trim(facts)
	c := &Conflict{summary: oneLine(summarize(facts))}
	for _, f := range facts {
		if f.to != nil && len(f.to.versions) == 0 {
			c.missing = append(c.missing, f.to.name)
		}
	}
	slices.Sort(c.missing)
	c.missing = slices.Compact(c.missing)

	var lines []string
	for rest := facts; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].from == rest[0].from && rest[n].to == rest[0].to {
			n++
		}
		lines = append(lines, describeAlike(rest[:n])...)
		rest = rest[n:]
	}
	if extra := len(lines) - maxCauses; extra > 0 {
		const head = maxCauses / 2
		lines = slices.Replace(lines, head, head+extra+1, fmt.Sprintf("(%d more causes)", extra+1))
	}
	for _, line := range append(lines, "so "+conclude(facts)) {
		c.explanation = append(c.explanation, oneLine(line))
	}
	return c
}

func premises(proof *incompatibility) []*fact {
	var facts []*fact
	seen := map[*incompatibility]bool{}
	for todo := []*incompatibility{proof}; len(todo) > 0; todo = todo[1:] {
		switch in := todo[0]; {
		case seen[in]:
		case in.fact != nil:
			seen[in] = true
			facts = append(facts, in.fact)
		default:
			seen[in] = true
			todo = append(todo, in.causes[:]...)
		}
	}
	return facts
}

// chain orders facts breadth first from the project, so that each package is
// asked for before its own needs are told, and newest versions first.
func chain(facts []*fact) []*fact {
	slices.SortFunc(facts, func(a, b *fact) int {
		return cmp.Or(
			cmp.Compare(a.dep.Name, b.dep.Name), cmp.Compare(b.versions.last(), a.versions.last()),
			compareDependencies(a.dep, b.dep), cmp.Compare(a.unusable, b.unusable))
	})
	from := map[*pkg][]*fact{}
	for _, f := range facts {
		from[f.from] = append(from[f.from], f)
	}
	ordered := from[nil]
	delete(from, nil)
	for i := 0; i < len(ordered); i++ {
		ordered = append(ordered, from[ordered[i].to]...)
		delete(from, ordered[i].to)
	}
	return ordered
}

// trim drops from each fact the versions that nothing in the chain asks for.
func trim(facts []*fact) {
	asked := map[*pkg]set{}
	for _, f := range facts {
		if f.to != nil && asked[f.to] == nil {
			asked[f.to] = f.allowed
		} else if f.to != nil {
			asked[f.to] = asked[f.to].or(f.allowed)
		}
	}
	for _, f := range facts {
		if f.from != nil && f.versions.meets(asked[f.from]) {
			f.versions = f.versions.and(asked[f.from])
		}
	}
}

// summarize picks the clash nearest to the project: two ranges that share no
// version, else a range with nothing usable in it.
func summarize(facts []*fact) string {
	on := map[*pkg][]*fact{}
	for _, f := range facts {
		if f.to == nil || f.allowed.empty() {
			continue
		}
		for _, g := range on[f.to] {
			together := f.from != g.from || f.from == nil || f.versions.meets(g.versions)
			if together && !f.allowed.meets(g.allowed) {
				return fmt.Sprintf("no version of %s fits: %s, but %s", f.to.name, g, f)
			}
		}
		if len(on[f.to]) < maxCompared {
			on[f.to] = append(on[f.to], f)
		}
	}
	for _, f := range facts {
		if f.to != nil && f.allowed.empty() {
			return f.String()
		}
		if f.to == nil {
			for _, g := range on[f.from] {
				if g.allowed.meets(f.versions) {
					return fmt.Sprintf("%s, but %s", g, f)
				}
			}
		}
	}
	// Three ranges can share no version though any two do.
	var tightest *pkg
	for _, f := range facts {
		if len(on[f.to]) > len(on[tightest]) {
			tightest = f.to
		}
	}
	return fmt.Sprintf("no version of %s fits: %s", tightest.name, conclude(facts))
}
