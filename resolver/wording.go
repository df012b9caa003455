package resolver

import (
	"fmt"
	"strings"
	"unicode"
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

// describe lists versions of p, with three or more neighbours as "A to B".
func (p *pkg) describe(versions set) string {
	var items []string
	for i := 0; i < len(p.versions); i++ {
		if !versions.has(i) {
			continue
		}
		first, end := p.versions[i], i
		for end+1 < len(p.versions) && versions.has(end+1) && p.versions[end+1].IsPrerelease() == first.IsPrerelease() {
			end++
		}
		if end-i < 2 {
			items = append(items, first.String())
			continue
		}
		items = append(items, first.String()+" to "+p.versions[end].String())
		i = end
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
