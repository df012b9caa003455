package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/gitfetch"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/spec"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// gitAdditions looks into a repository for the skills that a spec means.
func (j *job) gitAdditions(ctx context.Context, s spec.Spec, opts InstallOptions) ([]addition, error) {
	if j.Offline {
		return nil, errNotAtHand(s.Remote.String())
	}
	repo, err := j.gitSourceOf(s.Remote)
	if err != nil {
		return nil, err
	}
	refs, err := repo.refs(ctx)
	if err != nil {
		return nil, err
	}
	if s.RefAndPath != "" {
		var ok bool
		if s.Ref, s.Path, ok = refs.Split(s.RefAndPath); !ok {
			return nil, fault.NotFound.New("%s has no branch, tag or commit that %q starts with", repo.url, s.RefAndPath)
		}
	}
	found, problems, err := repo.survey(ctx, refs, s, opts)
	if err != nil {
		return nil, err
	}
	chosen, err := j.choose(repo.url, found, problems, opts)
	if err != nil {
		return nil, err
	}
	var additions []addition
	for _, o := range chosen {
		a := addition{s.Remote.Owner() + "/" + o.Name, manifest.Dependency{Git: repo.url, Version: s.Range, Ref: s.Ref, TagPrefix: opts.TagPrefix}}
		a.Path = o.pathIfNeeded()
		additions = append(additions, a)
	}
	return additions, nil
}

// gitSourceOf opens a source with any credentials that were typed. The manifest never has them.
func (j *job) gitSourceOf(remote gitremote.Remote) (*gitSource, error) {
	from := lockfile.Source{Kind: lockfile.Git, Location: remote.String()}
	repo, ok := j.sources[from].(*gitSource)
	if !ok {
		var err error
		if repo, err = j.newGitSource(remote); err != nil {
			return nil, err
		}
		j.sources[from] = repo
	}
	return repo, nil
}

// pathIfNeeded is empty for a skill that its name finds, which is then followed when it moves to another folder.
func (o offered) pathIfNeeded() string {
	if d, err := o.tree.Discover(); err != nil || d.Find(o.Name) == nil || d.Find(o.Name).Path != o.Path {
		return o.Path
	}
	return ""
}

// survey lists what a repository offers: the skills of its newest release in
// range, and from the default branch those that have tags of their own or none.
func (s *gitSource) survey(ctx context.Context, refs *gitfetch.Refs, sp spec.Spec, opts InstallOptions) (found []offered, problems []index.Problem, err error) {
	look := func(ref string, keep func(*index.Tree, *index.Skill) bool) error {
		tree, err := s.fetchRef(ctx, refs, ref)
		if err != nil {
			return err
		}
		d, err := tree.DiscoverAt(sp.Path)
		if fault.KindOf(err) == fault.NotFound && sp.Path != "" {
			err = fault.Hint(err, "leave out the path, and pick a skill by its name with --skill NAME")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.url, err)
		}
		if len(found) == 0 {
			problems = d.Problems
		}
		have := map[string]bool{}
		for _, o := range found {
			have[o.Name] = true
		}
		for _, sk := range d.Skills {
			if !have[sk.Name] && (keep == nil || keep(tree.Tree, sk)) {
				found = append(found, offered{sk, tree.Tree})
			}
		}
		return nil
	}
	if sp.Ref != "" {
		err = look(sp.Ref, nil)
		return found, problems, err
	}
	all := s.releaseTags(refs, opts.TagPrefix)
	newest, scoped := newestTags(all, version.MustParseRange(sp.Range))
	if newest.Name == "" && len(scoped) == 0 && (sp.Range != "" || opts.TagPrefix != "") {
		return nil, nil, s.errNoTag(all, sp.Range, opts.TagPrefix)
	}
	if newest.Name != "" {
		if err = look(newest.Name, nil); err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, nil, err
		}
	}
	lacksWanted := len(found) == 0 || slices.ContainsFunc(opts.Skills, func(typed string) bool {
		name, _ := skill.NormalizeName(typed)
		return !slices.ContainsFunc(found, func(o offered) bool { return o.Name == name })
	})
	if !lacksWanted && (len(scoped) == 0 || refs.Head.Commit == "") {
		return found, problems, nil
	}
	var tagErr error
	err = look("", func(tree *index.Tree, sk *index.Skill) bool {
		return lacksWanted && (sp.Range == "" || len(opts.Skills) > 0) || slices.ContainsFunc(scoped, func(tag index.Tag) bool {
			covers, _ := tree.Covers(tag, sk.Name, sk.Path) // the commit is at hand, so it reads
			if !covers || tag.Scope == sk.Name || tagErr != nil {
				return covers
			}
			// A tag for a folder or plugin released only what that held at the time.
			var then gitTree
			if then, tagErr = s.fetchRef(ctx, refs, "refs/tags/"+tag.Name); tagErr != nil {
				return false
			}
			_, err := findSkill(then.Tree, &lockfile.Entry{Name: sk.Name})
			return !errors.Is(err, errNoSuchSkill)
		})
	})
	if tagErr != nil {
		return nil, nil, tagErr
	}
	if len(found) > 0 && fault.KindOf(err) == fault.NotFound {
		err = nil
	}
	return found, problems, err
}

// newestTags returns, of the tags in range, the best that covers every skill, and the best of each other scope.
func newestTags(tags []index.Tag, within version.Range) (newest index.Tag, scoped []index.Tag) {
	place := map[string]int{}
	for _, tag := range tags {
		switch {
		case !within.Allows(tag.Version):
		case !tag.CoversAll():
			if i, ok := place[tag.Scope]; !ok {
				place[tag.Scope], scoped = len(scoped), append(scoped, tag)
			} else if isBetter(tag.Version, scoped[i].Version) {
				scoped[i] = tag
			}
		case newest.Name == "" || isBetter(tag.Version, newest.Version):
			newest = tag
		}
	}
	return newest, scoped
}

func (s *gitSource) errNoTag(tags []index.Tag, wanted, prefix string) error {
	switch {
	case len(tags) == 0 && prefix != "":
		return fault.NotFound.New("%s has no tag of the form %s1.2.3", s.url, prefix)
	case len(tags) == 0:
		return fault.Hint(fault.NotFound.New("%s has no version tags, so nothing matches %s", s.url, wanted),
			"leave out @%s for the default branch, or name a branch or commit with #REF", wanted)
	}
	return fault.Hint(fault.NotFound.New("%s has no tag that matches %s", s.url, wanted), "its tags run from %s to %s", tags[0].Name, tags[len(tags)-1].Name)
}
