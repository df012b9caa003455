package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A transaction takes whole tags, until it has this much.
const (
	groupReleases = 5000
	groupBytes    = 8 << 20
)

// maxWrites is how many layers of a group may be on their way to the blob store.
const maxWrites = 8

// publish indexes what a fetch brought, and notes the result in repo and report.
func (s *Syncer) publish(ctx context.Context, repo *store.Repo, fetched *fetch, report *api.SyncReport) error {
	if fetched == nil {
		return nil
	}
	done, err := s.startIndexing(ctx, repo)
	if err != nil {
		return err
	}
	defer done()
	tally := newTally()
	defer tally.fill(repo, report)
	for {
		summary, err := s.walk(ctx, repo, fetched.mirror.Dir, tally)
		if errors.Is(err, store.ErrOwned) {
			continue // the next walk knows the owner
		} else if err != nil {
			return fmt.Errorf("indexing %s: %w", repo.URL, err)
		}
		report.IgnoredTags = summary.Ignored
		for _, tag := range summary.Moved {
			tally.problem(tag.Name, "", fmt.Sprintf("the tag has moved from %.12s to %.12s; a published version never changes, so tag a new one", tag.Was, tag.Now))
		}
		for _, err := range summary.Failed {
			tally.problem("", "", err.Error())
		}
		if len(summary.Failed) > 0 {
			// The mirror may be at fault, so the next sync starts from a new one.
			return fetched.mirror.Remove()
		}
		repo.Refs = fetched.refs
		return nil
	}
}

// A run is one walk over a repository's new tags. The walk plans and packs
// one group of tags while the group before is signed and stored.
type run struct {
	repo   *store.Repo
	git    *index.Git
	packer *packer
	tally  *tally
	owners map[string]string
	states map[string]store.SkillState

	group  *group
	groups chan *group
}

type group struct {
	store.Publication
	unsigned []unsigned     // one for each of Releases
	held     int            // bytes of SKILL.md files and proofs
	writes   errgroup.Group // of Layers
}

type unsigned struct {
	config artifact.Config
	origin artifact.Origin
	layer  artifact.Layer
	proof  []byte // of its signed tag, if any
}

func (s *Syncer) walk(ctx context.Context, repo *store.Repo, dir string, tally *tally) (summary index.Summary, err error) {
	db := s.config.Store
	r := &run{repo: repo, packer: newPacker(db), tally: tally, groups: make(chan *group)}
	r.newGroup()
	options := index.WalkOptions{Namespace: repo.Namespace, TagPrefix: repo.TagPrefix, Snapshots: repo.Snapshots}
	if options.Known, err = db.Tags(ctx, repo.ID); err != nil {
		return summary, err
	}
	if r.states, err = db.States(ctx, repo.ID); err != nil {
		return summary, err
	}
	if r.owners, err = db.Owners(ctx, repo); err != nil {
		return summary, err
	}
	// Without ExclusiveAccess, each read would first look for a loose file.
	objects := filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRU(32*cache.MiByte), filesystem.Options{KeepDescriptors: true, ExclusiveAccess: true})
	defer objects.Close()

	r.git = index.OpenGit(objects, index.RepoName(repo.URL))
	if options.Admit, err = s.admitSigned(ctx, r.git, repo.Namespace); err != nil {
		return summary, err
	}

	stages, ctx := errgroup.WithContext(ctx)
	stages.Go(func() (err error) {
		defer close(r.groups)
		summary, err = r.git.Walk(ctx, objects, options, func(b *index.Batch) error {
			return r.visit(ctx, b)
		})
		if fault.KindOf(err) == fault.NotFound {
			tally.problem("", "", err.Error()) // an empty repository may yet get commits
		} else if err != nil {
			return err
		}
		return r.flush(ctx)
	})
	stages.Go(func() error {
		for g := range r.groups {
			if err := s.commit(ctx, g, tally); err != nil {
				return err
			}
		}
		return nil
	})
	err = stages.Wait()
	_ = r.group.writes.Wait() // of a group that an error left behind
	return summary, err
}

func (r *run) newGroup() {
	r.group = &group{Publication: store.Publication{
		Repo: r.repo, Tags: map[string]string{}, Skills: map[string]store.SkillState{}, Archived: map[string]bool{}}}
	r.group.writes.SetLimit(maxWrites)
}

func (r *run) flush(ctx context.Context) error {
	if len(r.group.Skills) == 0 {
		return nil
	}
	select {
	case r.groups <- r.group:
		r.newGroup()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *run) visit(ctx context.Context, b *index.Batch) error {
	for _, p := range b.Problems {
		message := p.Err.Error()
		if p.Skipped {
			message = "skipped: " + message
		}
		r.tally.problem(b.Tag.Name, p.Path, message)
	}
	releases := slices.DeleteFunc(slices.Clone(b.Releases), func(release index.Release) bool {
		owner, taken := r.owners[release.Name]
		if taken {
			r.tally.problem(b.Tag.Name, release.Skill.Path, fmt.Sprintf("skipped: %s is owned by %s, which published it first", release.Name, owner))
		}
		return taken
	})
	layers, err := r.packer.pack(ctx, releases, &r.group.writes)
	if err != nil {
		return err
	}
	for _, content := range layers {
		r.group.Layers = append(r.group.Layers, content)
		r.group.held += len(content.Doc)
	}
	r.findRenames(b, releases)
	first := len(r.group.unsigned)
	for _, release := range releases {
		r.plan(b, release)
	}
	if err := r.prove(ctx, b, r.group.unsigned[first:]); err != nil {
		return err
	}
	isSnapshot := b.Tag.Name == ""
	for name, state := range r.states {
		isLater := b.Tag.Version.Compare(state.Seen) > 0
		if (isLater && !isSnapshot || isSnapshot && !state.Archived) && b.Lacks(name, state.Path) {
			if state.Archived = true; !isSnapshot {
				state.Seen = b.Tag.Version
			}
			r.setState(name, state)
		}
	}
	// A tag that gave nothing binds nothing, so its author may mend and move it.
	if !isSnapshot && len(releases) > 0 {
		r.group.Tags[b.Tag.Name] = b.Commit.ID
	}
	if len(r.group.Releases) < groupReleases && r.group.held < groupBytes {
		return nil
	}
	return r.flush(ctx)
}

func (r *run) setState(name string, state store.SkillState) {
	if !state.Archived {
		state.Renamed = ""
	}
	if state.Archived != r.states[name].Archived {
		r.group.Archived[name] = state.Archived
	}
	r.states[name], r.group.Skills[name] = state, state
}

// plan adds a release to the group, unless it is a snapshot of a skill that has not changed.
func (r *run) plan(b *index.Batch, release index.Release) {
	config, layer, state := release.ArtifactConfig(), r.packer.layerOf(release), r.states[release.Name]
	isSnapshot := b.Tag.Name == ""
	essence := ""
	if isSnapshot {
		essence = string(layer.Digest)
		for _, name := range slices.Sorted(maps.Keys(config.Dependencies)) {
			essence += fmt.Sprintf(" %s@%q", name, config.Dependencies[name])
		}
		if state.Archived = false; essence == state.Essence {
			if state.Path = release.Skill.Path; state != r.states[release.Name] {
				r.setState(release.Name, state)
			}
			return
		}
	}
	// A backport says nothing of what the skill is now.
	if order := release.Version.Compare(state.Seen); order > 0 || order == 0 && state.Archived || isSnapshot && !state.Seen.IsSnapshot() {
		state = store.SkillState{Latest: state.Latest, Seen: release.Version, Path: release.Skill.Path, Essence: essence}
	}
	if state.Latest.IsZero() {
		state.Latest = release.Version
	}
	state.Latest = version.Latest([]version.Version{state.Latest, release.Version})
	r.setState(release.Name, state)
	r.group.unsigned = append(r.group.unsigned, unsigned{config, b.Origin(r.repo.URL, release), layer, nil})
	r.group.Releases = append(r.group.Releases,
		store.NewRelease{Name: release.Name, Version: release.Version, Layer: layer.Digest, Dependencies: config.Dependencies})
}

// commit signs a group's releases and stores them.
func (s *Syncer) commit(ctx context.Context, g *group, tally *tally) error {
	err := parallel.Each(ctx, len(g.Releases), func(i int) error {
		u := g.unsigned[i]
		head := artifact.New(u.config, u.origin, u.layer)
		for _, signer := range s.config.Signers {
			signature, err := signer.Sign(head.Manifest)
			if err != nil {
				return err
			}
			head.Referrers = append(head.Referrers, signature)
		}
		if u.proof != nil {
			head.Referrers = append(head.Referrers, artifact.NewReferrer(head.Manifest, proof.Type, u.proof, nil))
		}
		g.Releases[i].Head = head
		return nil
	})
	if err := cmp.Or(g.writes.Wait(), err); err != nil {
		return err
	}
	kept, err := s.config.Store.Publish(ctx, &g.Publication)
	if err != nil {
		return err
	}
	tally.committed(g, kept)
	return nil
}
