package mirror

import (
	"context"

	"github.com/go-git/go-git/v5/config"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

func (m *Mirror) git() gitremote.Git { return gitremote.Git{Remote: m.Remote, Dir: m.Dir} }

func (m *Mirror) fetchWithGit(ctx context.Context, specs []config.RefSpec) error {
	var refspecs []string
	for _, spec := range specs {
		refspecs = append(refspecs, spec.String())
	}
	return m.git().Fetch(ctx, refspecs, "--quiet", "--prune")
}
