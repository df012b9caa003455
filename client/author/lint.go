package author

import (
	"fmt"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/lint"
)

// lint checks the skills that a tag would release, as they are committed. It
// adds the warnings to p, and refuses on an error.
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
	for _, f := range findings {
		switch line := fmt.Sprintf("%s: %s [%s]", f.Place(), f.Message, f.Rule); {
		case f.Level == finding.Error:
			faults = append(faults, line)
		case f.Level == finding.Warning && f.Rule != "left-out": // the walk has told of those
			p.Warnings = append(p.Warnings, line)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	err = fault.Detail(fault.Invalid.New("lint found %s", console.Count(len(faults), "error")), faults...)
	return fault.Hint(err, "`skillpkg lint` shows how to mend each; commit that, and publish again")
}
