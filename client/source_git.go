package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/gitfetch"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/startup"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A gitSource is a git repository, of which it fetches single commits.
type gitSource struct {
	*job
	url    string
	repo   *gitfetch.Repo
	spool  *cache.Spool             // holds the layers in packed
	trees  map[string]gitTree       // by commit
	tags   map[string][]index.Tag   // by tag prefix
	packed map[packKey]*packedSkill // what load has packed, for download
}

type gitTree struct {
	*index.Tree
	commit index.Commit
}

type packKey struct{ name, commit, path string }

func (j *job) openGit(url string) (source, error) {
	remote, err := gitremote.Parse(url)
	if err != nil {
		return nil, err
	}
	return j.newGitSource(remote)
}

func (j *job) newGitSource(remote gitremote.Remote) (*gitSource, error) {
	startup.ResumeGC()
	store, err := j.cache()
	if err != nil {
		return nil, err
	}
	scratch, err := store.Scratch()
	if err != nil {
		return nil, err
	}
	spool, err := store.NewSpool()
	if err != nil {
		return nil, err
	}
	j.onClose(func() { spool.Close() })
	repo := gitfetch.Open(remote, gitfetch.Options{Scratch: scratch, Timeout: j.Settings.Timeout, Interactive: j.Asker != nil})
	j.onClose(func() { repo.Close() })
	return &gitSource{j, remote.String(), repo, spool, map[string]gitTree{}, map[string][]index.Tag{}, map[packKey]*packedSkill{}}, nil
}

func (s *gitSource) refs(ctx context.Context) (*gitfetch.Refs, error) {
	s.progress("asking %s", s.url)
	return s.repo.Refs(ctx)
}

// fetch gets the trees of targets, in one exchange.
func (s *gitSource) fetch(ctx context.Context, targets ...gitfetch.Target) ([]gitTree, error) {
	lacking := map[string]gitfetch.Target{}
	for _, t := range targets {
		if s.trees[t.Commit].Tree == nil {
			lacking[t.Commit] = t
		}
	}
	if ids := slices.Sorted(maps.Keys(lacking)); len(ids) > 0 {
		s.progress("fetching %s", s.url)
		batch := make([]gitfetch.Target, len(ids))
		for i, id := range ids {
			batch[i] = lacking[id]
		}
		commits, err := s.repo.Fetch(ctx, batch...)
		if err != nil {
			return nil, err
		}
		for i, commit := range commits {
			s.trees[ids[i]] = gitTree{s.repo.Git().Tree(commit.Root), commit}
			s.trees[commit.ID] = s.trees[ids[i]] // the target's may be short
		}
	}
	trees := make([]gitTree, len(targets))
	for i, t := range targets {
		trees[i] = s.trees[t.Commit]
	}
	return trees, nil
}

// fetchRef gets the tree of a branch, tag or commit; of "", the default branch.
func (s *gitSource) fetchRef(ctx context.Context, refs *gitfetch.Refs, ref string) (gitTree, error) {
	target, ok := refs.Head, refs.Head.Commit != ""
	if ref != "" {
		target, ok = refs.Find(ref)
	}
	if !ok && ref == "" {
		return gitTree{}, fault.NotFound.New("%s has no default branch", s.url)
	} else if !ok {
		return gitTree{}, fault.NotFound.New("%s has no branch, tag or commit %q", s.url, ref)
	}
	trees, err := s.fetch(ctx, target)
	if err != nil {
		return gitTree{}, err
	}
	return trees[0], nil
}

// releaseTags returns the tags that name a version, oldest first.
func (s *gitSource) releaseTags(refs *gitfetch.Refs, prefix string) []index.Tag {
	tags, ok := s.tags[prefix]
	if !ok {
		for name := range refs.Tags {
			if tag, ok := index.ParseTag(name, prefix); ok {
				tags = append(tags, tag)
			}
		}
		slices.SortFunc(tags, index.CompareTags)
		s.tags[prefix] = tags
	}
	return tags
}

func (s *gitSource) list(ctx context.Context, c *catalog, names []string) error {
	refs, err := s.refs(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		d := c.want(name)
		base := lockfile.Entry{Name: name, Git: s.url, Ref: d.Ref, TagPrefix: d.TagPrefix, Path: d.Path}
		tags, err := s.tagged(ctx, refs, base)
		if err != nil {
			return err
		}
		c.shortlist(name, shortlist{count: len(tags), version: func(i int) version.Version { return tags[i].Version },
			offer: func(i int) *candidate { return offerTag(base, refs, tags[i]) }})
		// A locked snapshot that stays locked is no reason to fetch the branch.
		if len(c.candidates[name]) == 0 && (c.unlocked[name] || c.lockedEntry(name) == nil) {
			if err := s.offerSnapshot(ctx, c, base); err != nil {
				return err
			}
		}
	}
	return nil
}

// tagged returns, for each version, the tag that may release a skill.
func (s *gitSource) tagged(ctx context.Context, refs *gitfetch.Refs, base lockfile.Entry) ([]*index.Tag, error) {
	tags := s.releaseTags(refs, base.TagPrefix)
	if base.Ref != "" {
		tags = slices.DeleteFunc(slices.Clone(tags), func(t index.Tag) bool { return t.Name != strings.TrimPrefix(base.Ref, "refs/tags/") })
	}
	// A tag may name the skill's folder or plugin, which only the files tell.
	path, plugins := base.Path, []string(nil)
	if slices.ContainsFunc(tags, func(t index.Tag) bool { return !t.CoversAll() }) && refs.Head.Commit != "" {
		tree, err := s.fetchRef(ctx, refs, base.Ref)
		if err != nil {
			return nil, err
		}
		if found, err := findSkill(tree.Tree, &base); err == nil {
			path = found.Path
			if plugins, err = tree.Plugins(path); err != nil {
				return nil, err
			}
		}
	}
	var covering []*index.Tag
	for i := range tags {
		taken := len(covering) > 0 && covering[len(covering)-1].Version.Compare(tags[i].Version) == 0
		if !taken && tags[i].MayCover(base.BareName(), path, plugins...) {
			covering = append(covering, &tags[i])
		}
	}
	return covering, nil
}

func offerTag(e lockfile.Entry, refs *gitfetch.Refs, tag *index.Tag) *candidate {
	e.Version, e.Tag, e.Commit = tag.Version, tag.Name, refs.Tags[tag.Name].Commit
	return &candidate{entry: e, pending: true}
}

// offerSnapshot adds the tip of the wanted branch as a candidate.
func (s *gitSource) offerSnapshot(ctx context.Context, c *catalog, base lockfile.Entry) error {
	refs, err := s.refs(ctx)
	if err != nil {
		return err
	}
	tree, err := s.fetchRef(ctx, refs, base.Ref)
	if err != nil {
		return err
	}
	base.Version, base.Commit = version.Snapshot(tree.commit.Time, tree.commit.ID), tree.commit.ID
	if c.find(base.Name, base.Version) == nil {
		c.candidates[base.Name] = append(c.candidates[base.Name], &candidate{entry: base, pending: true})
	}
	return nil
}

var errNoSuchSkill = errors.New("does not have the skill")

// findSkill finds an entry's skill: at its path if it has one, else by name.
func findSkill(tree *index.Tree, e *lockfile.Entry) (*index.Skill, error) {
	if e.Path != "" {
		found, err := tree.Load(e.Path)
		if fault.KindOf(err) == fault.NotFound {
			return nil, errNoSuchSkill
		} else if err != nil {
			return nil, err
		}
		return found, checkName(found, e)
	}
	d, err := tree.Discover()
	if err != nil {
		return nil, err
	}
	if found := d.Find(e.BareName()); found != nil {
		return found, nil
	}
	for _, problem := range d.Problems {
		if strings.Contains("/"+problem.Path+"/", "/"+e.BareName()+"/") {
			return nil, fault.Invalid.New("%w", problem)
		}
	}
	return nil, errNoSuchSkill
}

func (s *gitSource) load(ctx context.Context, c *catalog, picked []*candidate) error {
	if err := s.read(ctx, picked); err != nil {
		return err
	}
	// Where the best tag lacks a skill, the next may too: fetch the rest in one go.
	var rest []*candidate
	for _, offer := range picked {
		if offer.unusable != "" {
			c.widen(offer.entry.Name)
			rest = append(rest, c.candidates[offer.entry.Name]...)
		}
	}
	rest = slices.DeleteFunc(rest, func(offer *candidate) bool { return !offer.pending || offer.locked })
	if _, err := s.treesOf(ctx, entriesOf(rest)); err != nil {
		return err
	}
	for _, offer := range rest {
		if _, err := findSkill(s.trees[offer.entry.Commit].Tree, &offer.entry); errors.Is(err, errNoSuchSkill) {
			offer.pending, offer.unusable = false, "is a tag that "+err.Error()
		}
	}
	for _, offer := range picked {
		name, d := offer.entry.Name, c.want(offer.entry.Name)
		if offer.entry.Tag != "" && !slices.ContainsFunc(c.candidates[name], func(o *candidate) bool { return o.unusable == "" }) {
			if err := s.offerSnapshot(ctx, c, lockfile.Entry{Name: name, Git: s.url, Ref: d.Ref, TagPrefix: d.TagPrefix, Path: d.Path}); err != nil {
				return err
			}
		}
	}
	return nil
}

func entriesOf(offers []*candidate) []*lockfile.Entry {
	entries := make([]*lockfile.Entry, len(offers))
	for i, offer := range offers {
		entries[i] = &offer.entry
	}
	return entries
}

// treesOf fetches each entry's commit, by a ref that still leads to it if there is one.
func (s *gitSource) treesOf(ctx context.Context, entries []*lockfile.Entry) ([]gitTree, error) {
	refs, err := s.refs(ctx)
	if err != nil {
		return nil, err
	}
	targets := make([]gitfetch.Target, len(entries))
	for i, e := range entries {
		targets[i] = gitfetch.Target{Commit: e.Commit}
		for _, t := range []gitfetch.Target{refs.Head, refs.Branches[e.Ref], refs.Tags[e.Ref], refs.Tags[e.Tag]} {
			if t.Commit == e.Commit {
				targets[i] = t
			}
		}
	}
	return s.fetch(ctx, targets...)
}

// read completes candidates from their commits.
func (s *gitSource) read(ctx context.Context, offers []*candidate) error {
	trees, err := s.treesOf(ctx, entriesOf(offers))
	if err != nil {
		return err
	}
	packed := make([]*packedSkill, len(offers))
	for i, offer := range offers {
		found, err := findSkill(trees[i].Tree, &offer.entry)
		if err == nil {
			packed[i], err = s.pack(trees[i], found, offer)
		}
		switch kind := fault.KindOf(err); {
		case errors.Is(err, errNoSuchSkill):
			offer.pending, offer.unusable = false, "is a commit that "+err.Error()
		case kind == fault.Invalid || kind == fault.TooLarge:
			offer.pending, offer.unusable = false, "cannot be packed: "+err.Error()
		case err != nil:
			return fmt.Errorf("%s: %w", s.url, err)
		}
	}
	return parallel.Each(ctx, len(offers), func(i int) error {
		if packed[i] == nil {
			return nil
		}
		err := packed[i].keep(offers[i].entry.BareName(), s.spool)
		offers[i].entry.Content = packed[i].layer.Digest
		return err
	})
}

// pack lists a skill's files, and fills in the candidate's path and needs.
func (s *gitSource) pack(tree gitTree, found *index.Skill, offer *candidate) (*packedSkill, error) {
	e := &offer.entry
	key := packKey{e.Name, e.Commit, found.Path}
	if s.packed[key] == nil {
		p, err := packSkill(tree.Tree, found)
		if err != nil {
			return nil, err
		}
		s.packed[key] = p
	}
	tag, _ := index.ParseTag(e.Tag, e.TagPrefix) // the zero Tag for a snapshot
	namespace, _ := skill.Split(e.Name)
	dependencies, err := tree.Dependencies(found, namespace, tag)
	if err != nil {
		return nil, err
	}
	e.Path, offer.leftOut = found.Path, s.packed[key].Problems
	offer.setNeeds(dependencies, e.Tag != "" && e.Ref == "", func(index.Dependency) manifest.Dependency { return siblingOf(e, "") })
	return s.packed[key], nil
}

func (s *gitSource) download(ctx context.Context, entries []*lockfile.Entry, receive receiver) error {
	trees, err := s.treesOf(ctx, entries)
	if err != nil {
		return fmt.Errorf("%s: %w", entries[0], err)
	}
	provers, err := s.provers(ctx, entries)
	if err != nil {
		return err
	}
	for i, e := range entries {
		offer := &candidate{entry: *e}
		found, err := trees[i].Load(e.Path)
		var p *packedSkill
		if err == nil {
			p, err = s.pack(trees[i], found, offer)
		}
		if err == nil {
			err = p.keep(e.BareName(), s.spool)
		}
		if err == nil {
			err = s.send(p, e, offer.needs, artifact.Origin{URL: s.url, Commit: e.Commit, Tag: e.Tag, Path: e.Path, Time: trees[i].commit.Time}, provers[i], receive)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s from %s: %w", e, s.url, err)
		}
	}
	return nil
}
