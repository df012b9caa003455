package mirror

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/config"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

func (m *Mirror) git() gitremote.Git { return gitremote.Git{Remote: m.Remote, Dir: m.Dir} }

func (m *Mirror) listWithGit(ctx context.Context) (map[string]string, error) {
	listing, err := m.git().List(ctx)
	maps.DeleteFunc(listing.IDs, func(name, _ string) bool { return strings.HasSuffix(name, gitremote.Peeled) })
	return listing.IDs, err
}

func (m *Mirror) fetchWithGit(ctx context.Context, specs []config.RefSpec) error {
	var refspecs []string
	for _, spec := range specs {
		refspecs = append(refspecs, spec.String())
	}
	return m.git().Fetch(ctx, refspecs, "--quiet", "--prune")
}

// cloneWithGit fills a new mirror. It asks for objects by id, so that git writes no refs.
func (m *Mirror) cloneWithGit(ctx context.Context, refs Refs) error {
	ids := slices.Compact(slices.Sorted(maps.Values(refs.targets)))
	if err := m.git().Fetch(ctx, ids, "--quiet", "--no-auto-gc"); err != nil {
		return err
	}
	return m.packRefs(refs.targets)
}
