package syncer

import (
	"context"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
)

// prove gives the releases of a signed tag their proofs. One that cannot be
// proved is reported, and published with the registry's signature alone.
func (r *run) prove(ctx context.Context, b *index.Batch, releases []unsigned) error {
	if b.Tag.Name == "" || b.Ref.String() == b.Commit.ID || len(releases) == 0 {
		return nil
	}
	report := func(path string, err error) error {
		if fault.KindOf(err) == fault.Failed {
			return err // none, or a failure to read that another try may mend
		}
		r.tally.problem(b.Tag.Name, path, "published without the tag's signature: "+err.Error())
		return nil
	}
	builder, err := proof.NewBuilder(r.git, b.Ref, r.repo.TagPrefix)
	if builder == nil {
		return report("", err)
	}
	err = parallel.Each(ctx, len(releases), func(i int) (err error) {
		u := &releases[i]
		u.proof, err = builder.Build(u.config, u.origin)
		return report(u.origin.Path, err)
	})
	for _, u := range releases {
		r.group.held += len(u.proof)
	}
	return err
}
