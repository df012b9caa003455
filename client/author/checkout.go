package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A checkout is the author's own repository. Only its objects and tags count,
// never the files being worked on.
type checkout struct {
	dir     string
	objects *filesystem.Storage
	git     *index.Git
}

func openCheckout(ctx context.Context, dir string) (*checkout, error) {
	c := &checkout{dir: dir}
	gitDir, err := c.ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, fault.Hint(err, "run this in your own git checkout of the skill: what you sign is compared with it")
	}
	origin, _ := c.ask(ctx, "config", "remote.origin.url") // there may be none
	c.objects = filesystem.NewStorageWithOptions(osfs.New(gitDir), cache.NewObjectLRUDefault(),
		filesystem.Options{KeepDescriptors: true, AlternatesFS: osfs.New(filepath.VolumeName(gitDir) + "/")})
	c.git = index.OpenGit(c.objects, index.RepoName(cmp.Or(origin, gitDir)))
	return c, nil
}

func (c *checkout) ask(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// A hook's or a signer's reason may be on any line.
		cause := strings.Join(strings.Fields(strings.TrimPrefix(string(exit.Stderr), "fatal: ")), " ")
		err = fmt.Errorf("git: %.600s", cause)
	}
	return strings.TrimSpace(string(out)), err
}

// refs returns each ref that could release this version.
func (c *checkout) refs(ctx context.Context, v version.Version, tagPrefix string) ([]*plumbing.Reference, error) {
	var refs []*plumbing.Reference
	if v.IsSnapshot() {
		// The version that the author typed names the commit.
		abbreviated := v.String()[strings.LastIndexByte(v.String(), '-')+1:]
		if id, err := c.ask(ctx, "rev-parse", "--verify", abbreviated+"^{commit}"); err == nil {
			refs = append(refs, plumbing.NewHashReference(plumbing.HEAD, plumbing.NewHash(id)))
		}
	}
	all, err := c.objects.IterReferences()
	if err != nil {
		return nil, err
	}
	err = all.ForEach(func(ref *plumbing.Reference) error {
		name, isTag := strings.CutPrefix(ref.Name().String(), "refs/tags/")
		if tag, ok := index.ParseTag(name, tagPrefix); isTag && ok && tag.Version.String() == v.String() {
			refs = append(refs, ref)
		}
		return nil
	})
	return refs, err
}

// A build is a release as the checkout gives it.
type build struct {
	config artifact.Config
	origin artifact.Origin
	layer  artifact.Layer
	files  []artifact.File
}

// builds packs a version from each tag that releases it. Of several, a
// registry has whichever it saw first.
func (c *checkout) builds(ctx context.Context, r Release) ([]build, error) {
	refs, err := c.refs(ctx, r.Version, r.TagPrefix)
	if err != nil {
		return nil, err
	}
	namespace, bare := skill.Split(r.Name)
	var builds []build
	for _, ref := range refs {
		options := index.WalkOptions{Namespace: namespace, TagPrefix: r.TagPrefix, Snapshots: ref.Name() == plumbing.HEAD}
		summary, err := c.git.Walk(ctx, memory.ReferenceStorage{ref.Name(): ref}, options, func(b *index.Batch) error {
			for _, release := range b.Releases {
				if release.Name == r.Name {
					layer, err := artifact.WriteLayer(io.Discard, bare, release.Package.Files)
					builds = append(builds, build{release.ArtifactConfig(), b.Origin("", release), layer, release.Package.Files})
					return err
				}
			}
			return nil
		})
		if err := cmp.Or(err, errors.Join(summary.Failed...)); err != nil {
			return nil, err
		}
	}
	if len(builds) == 0 {
		err := fault.Hint(fault.NotFound.New("no tag in this checkout releases it"), "run this in the skill's own repository, with its tag at hand")
		return nil, fault.Hint(err, "if the registry follows the repository with --tag-prefix, give that here too")
	}
	return builds, nil
}
