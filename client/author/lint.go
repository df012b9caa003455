package author

import (
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/lint"
)

// harmless holds the rules whose errors break only the letter of the
// specification. Agents pass over a field that they do not know, and a skill is
// installed in a folder of its name, with its file as SKILL.md.
var harmless = []string{"unknown-field", "name-folder", "file-name", "compatibility"}

// lint checks the skills that a tag would release, as they are committed. It
// adds the warnings to p, and refuses on an error that would reach users.
func (c *checkout) lint(p *Publication, b *index.Batch, tagPrefix string) error {
	found, err := b.Tree.Discover()
	if err != nil {
		return err
	}
	job := lint.Job{Tree: b.Tree, RootName: index.RepoName(p.URL), History: &lint.History{Objects: c.objects, TagPrefix: tagPrefix, Below: b.Tag.Version}}
	released := map[string]bool{}
	for _, r := range b.Releases {
		job.Skills, released[r.Skill.Name] = append(job.Skills, r.Skill), true
	}
	for _, s := range found.Skills {
		if !released[s.Name] {
			job.Neighbours = append(job.Neighbours, s)
		}
	}
	findings, err := lint.Check(job)
	if err != nil {
		return err
	}
	var faults []string
	tolerated := map[string][]string{}
	for _, f := range findings {
		switch line := fmt.Sprintf("%s: %s [%s]", f.Place(), f.Message, f.Rule); {
		case f.Level == finding.Error && slices.Contains(harmless, f.Rule):
			tolerated[f.Rule] = append(tolerated[f.Rule], line)
		case f.Level == finding.Error:
			faults = append(faults, line)
		case f.Level == finding.Warning && f.Rule != "left-out": // the walk has told of those
			p.Warnings = append(p.Warnings, line)
		}
	}
	for _, rule := range harmless {
		if lines := tolerated[rule]; len(lines) > 1 {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s, and %d more that `skillpkg lint` shows", lines[0], len(lines)-1))
		} else {
			p.Warnings = append(p.Warnings, lines...)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	err = fault.Detail(fault.Invalid.New("lint found %s that users would meet", console.Count(len(faults), "error")), faults...)
	return fault.Hint(err, "`skillpkg lint` shows how to mend each; commit that, and publish again")
}
