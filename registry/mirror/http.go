package mirror

import (
	"context"
	"errors"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"
)

// origin is not saved in the mirror's config, so neither are its credentials.
func (m *Mirror) origin() *config.RemoteConfig {
	return &config.RemoteConfig{Name: "origin", URLs: []string{m.Remote.WithCredentials()}}
}

func (m *Mirror) listHTTP(ctx context.Context) (map[string]string, error) {
	listed, err := git.NewRemote(memory.NewStorage(), m.origin()).ListContext(ctx, &git.ListOptions{})
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		err = nil
	}
	targets := map[string]string{}
	var branch string
	for _, ref := range listed {
		if ref.Type() == plumbing.HashReference {
			targets[ref.Name().String()] = ref.Hash().String()
		} else if ref.Name() == plumbing.HEAD {
			branch = ref.Target().String()
		}
	}
	if commit, ok := targets[branch]; ok {
		targets["HEAD"] = commit
	}
	return targets, err
}

// fetchHTTP keeps the refs in memory meanwhile: go-git would read all of packed-refs to find each one.
func (m *Mirror) fetchHTTP(ctx context.Context, specs []config.RefSpec) error {
	disk := filesystem.NewStorageWithOptions(osfs.New(m.Dir), cache.NewObjectLRUDefault(), filesystem.Options{ExclusiveAccess: true, KeepDescriptors: true})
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
