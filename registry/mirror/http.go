package mirror

import (
	"context"
	"errors"
	"io"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

// origin is not saved in the mirror's config, so neither are its credentials.
func (m *Mirror) origin() *config.RemoteConfig {
	return &config.RemoteConfig{Name: "origin", URLs: []string{m.Remote.WithCredentials()}}
}

// storePack leaves the indexing to git if it is there, which takes half of go-git's time.
func (m *Mirror) storePack(ctx context.Context, pack io.Reader) error {
	if gitremote.HasGit() {
		return m.git().IndexPack(ctx, pack)
	}
	disk := m.storage()
	defer disk.Close()
	return packfile.UpdateObjectStorage(disk, pack)
}

func (m *Mirror) storage() *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(m.Dir), cache.NewObjectLRUDefault(), filesystem.Options{ExclusiveAccess: true, KeepDescriptors: true})
}

// fetchHTTP keeps the refs in memory meanwhile: go-git would read all of packed-refs to find each one.
func (m *Mirror) fetchHTTP(ctx context.Context, specs []config.RefSpec) error {
	disk := m.storage()
	defer disk.Close()
	refs := memory.ReferenceStorage{}
	known, err := disk.IterReferences()
	if err != nil {
		return err
	}
	if err := known.ForEach(refs.SetReference); err != nil {
		return err
	}
	delete(refs, plumbing.HEAD)
	into := struct {
		*filesystem.Storage
		memory.ReferenceStorage
	}{disk, refs}
	err = git.NewRemote(into, m.origin()).FetchContext(ctx, &git.FetchOptions{RefSpecs: specs, Tags: git.NoTags, Prune: true})
	if err != nil && !errors.Is(err, git.NoErrAlreadyUpToDate) {
		return err
	}
	targets := map[string]string{}
	for name, ref := range refs {
		targets[name.String()] = ref.Hash().String()
	}
	return m.packRefs(targets)
}
