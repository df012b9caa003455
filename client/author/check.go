package author

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// check is all that stands between a commit and its tag. It reads the commit as
// a registry would under p's tag, fills in p's skills and warnings, and refuses
// if a registry would skip a skill or lint finds what would break one.
func (c *checkout) check(ctx context.Context, p *Publication, options index.WalkOptions) error {
	ref := plumbing.NewHashReference(plumbing.NewTagReferenceName(p.Tag), plumbing.NewHash(p.Commit))
	var skipped []string
	var unsound error
	summary, err := c.git.Walk(ctx, memory.ReferenceStorage{ref.Name(): ref}, options, func(b *index.Batch) error {
		for _, problem := range b.Problems {
			if problem.Skipped && !errors.Is(problem, index.ErrOutranked) {
				skipped = append(skipped, problem.Error())
			} else {
				p.Warnings = append(p.Warnings, problem.Error())
			}
		}
		for _, r := range b.Releases {
			p.Skills = append(p.Skills, Outcome{Name: r.Skill.Name, Path: r.Skill.Path})
		}
		unsound = c.lint(p, b, options.TagPrefix)
		return nil
	})
	switch err := cmp.Or(err, errors.Join(summary.Failed...)); {
	case err != nil:
		return err
	case len(skipped) > 0:
		err := fault.Detail(fault.Invalid.New("a registry would skip %s", skipped[0]), skipped[1:]...)
		return fault.Hint(err, "mend and commit it, or release one skill with --skill NAME")
	case len(p.Skills) == 0:
		return fault.Hint(fault.NotFound.New("tag %s would release no skill", p.Tag), "a skill is a committed folder with a SKILL.md; --skill takes its name")
	}
	return unsound
}
