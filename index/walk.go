package index

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// WalkOptions says which releases a walk makes.
type WalkOptions struct {
	Namespace string
	TagPrefix string // the one tag scheme to follow; see ParseTag
	Snapshots bool   // release HEAD if no tag releases anything

	// Known maps the Tag.Name of each Batch already indexed to its Commit.ID.
	// The name "" is the latest snapshot.
	Known map[string]string

	// Admit, if set, may refuse a tag or snapshot with a fault.Invalid. That
	// is then its batch's one problem, and it neither releases nor lacks a skill.
	Admit func(tag Tag, ref plumbing.Hash) error
}

// A Batch is what one tag, or one snapshot, releases.
type Batch struct {
	Tag      Tag           // without a Name for a snapshot
	Ref      plumbing.Hash // what the tag points at: a tag object, or the commit
	Commit   Commit
	Tree     *Tree
	Releases []Release // sorted by name; there may be none
	Problems []Problem // the same fault appears under each tag that has it

	refused bool
	covered int // skills, released or not
}

// A Release is one version of one skill.
type Release struct {
	Name         string // namespace/name
	Version      version.Version
	Skill        *Skill
	Package      *Package
	Dependencies []Dependency
}

// ArtifactConfig returns the config of the release's artifact.
func (r Release) ArtifactConfig() artifact.Config {
	namespace, _ := skill.Split(r.Name)
	return r.Skill.ArtifactConfig(namespace, r.Version, r.Dependencies)
}

// Origin says where a release of this batch came from.
func (b *Batch) Origin(url string, r Release) artifact.Origin {
	return artifact.Origin{URL: url, Commit: b.Commit.ID, Tag: b.Tag.Name, Path: r.Skill.Path, Time: b.Commit.Time}
}

// Lacks reports whether the tag would cover a skill last released from the
// folder dir, and no longer has it. If the tag is the later one, the skill is
// archived. A skill that is there but faulty is not lacking.
func (b *Batch) Lacks(name, dir string) bool {
	_, name = skill.Split(name)
	d := b.Tree.discovery
	if d == nil || b.refused || d.Find(name) != nil {
		return false
	}
	for _, p := range d.Problems {
		if _, isCopy := d.names[p.Path]; !isCopy && folderOf(p) == dir {
			return false
		}
	}
	covers, err := b.Tree.Covers(b.Tag, name, dir)
	return err == nil && covers
}

// folderOf returns the folder of the skill that a discovery's problem is about.
func folderOf(p Problem) string {
	if base := path.Base(p.Path); strings.EqualFold(base, skill.DocFile) || strings.EqualFold(base, skill.ConfigFile) {
		return path.Dir(p.Path)
	}
	return p.Path
}

// A Summary is what a walk did not turn into releases.
type Summary struct {
	Ignored int        // tags, other than known ones, that name no version, commit or skill
	Moved   []MovedTag // known tags that now lead to another commit
	Failed  []error    // tags that could not be read, and were not visited
}

// A MovedTag is not released again: a version never changes.
type MovedTag struct{ Name, Was, Now string }

type taggedCommit struct {
	tag    Tag
	ref    plumbing.Hash
	commit Commit
}

// Walk visits each tag that is not yet known, oldest version first, and stops
// at the first error from visit. Of tags that give a skill one version, only
// the first by CompareTags releases it; a clash with a known tag is for the
// caller to refuse. A snapshot lists every skill, and Package.Key tells which
// of them changed.
func (g *Git) Walk(ctx context.Context, refs storer.ReferenceStorer, o WalkOptions, visit func(*Batch) error) (Summary, error) {
	w := &walker{git: g, options: o, taken: map[string]claim{}}
	tags, err := w.readTags(refs)
	if err != nil {
		return w.summary, err
	}
	g.store.keepsBlobs = len(tags) > len(o.Known)+1
	usable := false
	var known []taggedCommit
	for _, t := range tags {
		if was, ok := o.Known[t.tag.Name]; ok {
			if known = append(known, t); was != t.commit.ID {
				w.summary.Moved = append(w.summary.Moved, MovedTag{t.tag.Name, was, t.commit.ID})
			}
			continue
		}
		b, err := w.batch(ctx, t)
		if ctx.Err() != nil {
			return w.summary, ctx.Err()
		} else if err != nil {
			w.fail(t.tag.Name, err)
			continue
		}
		if b.covered == 0 && len(b.Problems) == 0 {
			w.summary.Ignored++
		}
		usable = usable || b.covered > 0
		if err := visit(b); err != nil {
			return w.summary, err
		}
	}
	if !o.Snapshots || usable {
		return w.summary, nil
	}
	for _, t := range slices.Backward(known) {
		if b, err := w.batch(ctx, t); err != nil || b.covered > 0 {
			return w.summary, err
		}
	}
	return w.summary, w.snapshot(ctx, refs, visit)
}

type walker struct {
	git     *Git
	options WalkOptions
	summary Summary

	version version.Version  // of the tag before
	taken   map[string]claim // the skills released at that version
}

type claim struct{ tag, key string }

func (w *walker) fail(tag string, err error) {
	w.summary.Failed = append(w.summary.Failed, fmt.Errorf("tag %s: %w", tag, err))
}

func (w *walker) readTags(refs storer.ReferenceStorer) ([]taggedCommit, error) {
	iter, err := refs.IterReferences()
	if err != nil {
		return nil, err
	}
	var tags []taggedCommit
	err = iter.ForEach(func(ref *plumbing.Reference) error {
		name, isTag := strings.CutPrefix(ref.Name().String(), "refs/tags/")
		if !isTag {
			return nil
		}
		tag, ok := ParseTag(name, w.options.TagPrefix)
		if !ok || ref.Type() != plumbing.HashReference {
			w.summary.Ignored++
			return nil
		}
		switch commit, err := w.git.Commit(ref.Hash()); {
		case isFatal(err):
			w.fail(name, err)
		case err != nil:
			w.summary.Ignored++
		default:
			tags = append(tags, taggedCommit{tag, ref.Hash(), commit})
		}
		return nil
	})
	slices.SortFunc(tags, func(a, b taggedCommit) int { return CompareTags(a.tag, b.tag) })
	return tags, err
}

func (w *walker) snapshot(ctx context.Context, refs storer.ReferenceStorer, visit func(*Batch) error) error {
	head, err := storer.ResolveReference(refs, plumbing.HEAD)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return fault.NotFound.New("the repository has no release tag, and no commit on its default branch")
	} else if err != nil {
		return err
	}
	commit, err := w.git.Commit(head.Hash())
	if err != nil || w.options.Known[""] == commit.ID {
		return err
	}
	b, err := w.batch(ctx, taggedCommit{Tag{Version: version.Snapshot(commit.Time, commit.ID)}, head.Hash(), commit})
	if err != nil {
		return err
	}
	return visit(b)
}

// batch fails only if trying again might help. A commit that can never be
// released gives a batch with a problem.
func (w *walker) batch(ctx context.Context, t taggedCommit) (*Batch, error) {
	b := &Batch{Tag: t.tag, Ref: t.ref, Commit: t.commit, Tree: w.git.Tree(t.commit.Root)}
	if t.tag.Version.Compare(w.version) != 0 {
		clear(w.taken)
		w.version = t.tag.Version
	}
	if w.options.Admit != nil {
		if err := w.options.Admit(t.tag, t.ref); isFatal(err) {
			return nil, err
		} else if err != nil {
			b.refused, b.Problems = true, []Problem{{Err: err, Skipped: true}}
			return b, nil
		}
	}
	err := w.fill(ctx, b)
	if err != nil && (!isFatal(err) || errors.Is(err, errTooMuch)) {
		b.Releases, b.Problems, err = nil, []Problem{skipped(".", err)}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, r := range b.Releases {
		w.taken[r.Skill.Name] = claim{b.Tag.Name, r.Package.Key}
	}
	return b, nil
}

func (w *walker) fill(ctx context.Context, b *Batch) error {
	d, err := b.Tree.Discover()
	if err != nil {
		return err
	}
	scope := b.Tag.scope()
	for _, p := range d.Problems {
		if covers, err := b.Tree.covers(scope, d.names[p.Path], folderOf(p)); err != nil {
			return err
		} else if covers {
			b.Problems = append(b.Problems, p)
		}
	}
	if scope.all {
		b.Releases = make([]Release, 0, len(d.Skills))
	}
	for _, s := range d.Skills {
		covers, err := b.Tree.covers(scope, s.Name, s.Path)
		if err != nil {
			return err
		} else if !covers {
			continue
		}
		b.covered++
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.release(b, s); isFatal(err) {
			return err
		} else if err != nil {
			b.Problems = append(b.Problems, skipped(s.Path, err))
		}
	}
	return nil
}

func (w *walker) release(b *Batch, s *Skill) error {
	pkg, err := b.Tree.Pack(s)
	if err != nil {
		return err
	}
	if first, ok := w.taken[s.Name]; ok {
		if first.key == pkg.Key {
			return nil
		}
		return fault.Invalid.New("tag %s gives it version %s too, with other files, and wins", first.tag, b.Tag.Version)
	}
	dependencies, err := b.Tree.Dependencies(s, w.options.Namespace, b.Tag)
	if err != nil {
		return err
	}
	b.Problems = append(b.Problems, pkg.Problems...)
	b.Releases = append(b.Releases, Release{w.options.Namespace + "/" + s.Name, b.Tag.Version, s, pkg, dependencies})
	return nil
}
