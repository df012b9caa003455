package resolver

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpkg/skillpkg/resolver/version"
)

// maxListed is how many items of a list are spelled out.
const maxListed = 5

func (f *fact) String() string {
	if f.to == nil {
		return f.subject() + " " + f.unusable
	}
	text := f.subject() + " needs " + f.wanted()
	switch {
	case len(f.to.versions) == 0:
		text += ", but " + f.to.name + " has no versions"
	case f.allowed.empty():
		text += ", but " + f.to.name + " has only " + f.to.describe(f.to.all)
	}
	return text
}

// subject is always singular, to agree with "needs" and Release.Unusable.
func (f *fact) subject() string {
	if f.from == nil {
		return "the project"
	}
	return f.from.name + " " + f.from.describe(f.versions)
}

func (f *fact) wanted() string {
	return strings.TrimSpace(f.dep.Name + " " + f.dep.Range.String())
}

// describeAlike tells facts of one package about one other, newest first.
// Packages released in step have one for every version; those become one line.
func describeAlike(facts []*fact) []string {
	var lines []string
	shown := facts
	if len(facts) > maxAlike && facts[0].from != nil {
		shown = facts[:maxAlike-1]
	}
	for _, f := range shown {
		lines = append(lines, f.String())
	}
	rest := facts[len(shown):]
	if len(rest) == 0 {
		return lines
	}
	merged := fact{from: rest[0].from, versions: rest[0].versions}
	for _, f := range rest {
		merged.versions = merged.versions.or(f.versions)
	}
	if rest[0].to == nil {
		return append(lines, merged.subject()+" cannot be used either")
	}
	return append(lines, fmt.Sprintf("%s needs %s at %d other ranges, from %q to %q", merged.subject(),
		rest[0].to.name, len(rest), rest[len(rest)-1].dep.Range, rest[0].dep.Range))
}

// conclude names what the project would have to change.
func conclude(facts []*fact) string {
	var wanted []string
	for _, f := range facts {
		if f.from == nil {
			wanted = append(wanted, f.wanted())
		}
	}
	if len(wanted) == 1 {
		return "the project cannot have " + wanted[0]
	}
	return "the project cannot have " + list(wanted) + " together"
}

// describe lists versions of p, oldest first, with three or more neighbours as
// "A to B". Prereleases and releases never share a run.
func (p *pkg) describe(versions set) string {
	var runs [][]version.Version
	for i := 0; i < len(p.versions); i++ {
		if !versions.has(i) {
			continue
		}
		end := i + 1
		for end < len(p.versions) && versions.has(end) && p.versions[end].IsPrerelease() == p.versions[i].IsPrerelease() {
			end++
		}
		if end-i < 3 {
			end = i + 1
		}
		runs = append(runs, p.versions[i:end])
		i = end - 1
	}
	slices.SortFunc(runs, func(a, b []version.Version) int { return version.Order(a[0], b[0]) })
	items := make([]string, len(runs))
	for i, run := range runs {
		items[i] = run[0].String()
		if len(run) > 1 {
			items[i] += " to " + run[len(run)-1].String()
		}
	}
	return list(items)
}

func list(items []string) string {
	last := len(items) - 1
	switch {
	case last <= 0:
		return strings.Join(items, "")
	case last >= maxListed:
		return strings.Join(items[:maxListed-1], ", ") + ", … and " + items[last]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// oneLine keeps a publisher's range or reason from adding lines of its own.
func oneLine(s string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, s)
}
