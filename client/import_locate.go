package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/skillpkg/skillpkg/client/gitfetch"
	"github.com/skillpkg/skillpkg/client/importer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/ocifetch"
	"github.com/skillpkg/skillpkg/client/spec"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// locate finds the skills that a want means, and pins them where it says.
func (j *importJob) locate(ctx context.Context, f importFile, w importer.Want) (found []arrival, err error) {
	switch {
	case w.Git != "":
		found, err = j.locateGit(ctx, f, w)
	case w.OCI != "":
		found, err = j.locateOCI(ctx, w)
	default:
		found, err = j.locateLocal(f, w)
	}
	if err != nil {
		return nil, err
	}
	for i := range found {
		a := &found[i]
		_, bare := skill.Split(a.name)
		if a.file, a.label = f.name, w.Label; len(found) > 1 {
			a.label += " (" + bare + ")"
		} else if len(w.Names) == 1 {
			a.formerly = importer.SkillsFolder(w.Names[0])
		}
		if len(found) == 1 && w.As != bare {
			a.As = w.As
		}
	}
	return slices.DeleteFunc(found, func(a arrival) bool {
		_, bare := skill.Split(a.name)
		return slices.Contains(w.Exclude, bare)
	}), nil
}

// trust asks, once for each source, whether to take it unsigned.
func (j *importJob) trust(w importer.Want, location string) error {
	if _, asked := j.answers[location]; !asked {
		j.answers[location] = j.granted || !j.needsTrust(w) || j.confirmUnsigned(location)
	}
	if !j.answers[location] {
		return fmt.Errorf("no signature that you trust covers %s", location)
	}
	return nil
}

func (j *importJob) locateLocal(f importFile, w importer.Want) (found []arrival, err error) {
	s := spec.Spec{Path: filepath.FromSlash(path.Join(w.Local, w.Path))}
	if strings.HasPrefix(s.Path, "~") {
		if s, err = spec.Parse(s.Path); err != nil {
			return nil, err
		}
	} else if !filepath.IsAbs(s.Path) {
		s.Path = filepath.Join(f.dir, s.Path)
	}
	additions, err := j.localAdditions(s, InstallOptions{Skills: w.Names, All: true})
	for _, a := range additions {
		found = append(found, arrival{addition: a})
	}
	return found, err
}

func (j *importJob) locateOCI(ctx context.Context, w importer.Want) ([]arrival, error) {
	s, err := spec.Parse(ocifetch.Describe(w.OCI, cmp.Or(w.Ref, latestTag)))
	if err != nil {
		return nil, err
	}
	if err := j.trust(w, s.Repository); err != nil {
		return nil, err
	}
	additions, err := j.ociAdditions(ctx, s, InstallOptions{})
	if err != nil {
		return nil, err
	}
	a := additions[0]
	a.Unsigned = true
	base := lockfile.Entry{Name: a.name, OCI: a.OCI, Ref: a.Ref}
	from, err := j.source(base.Source())
	if err != nil {
		return nil, err
	}
	offer, err := from.(*ociSource).offerAt(ctx, base, cmp.Or(w.Digest, a.Ref))
	if err == nil && j.pinned[a.name] == nil {
		j.pinned[a.name] = offer
	}
	return []arrival{{addition: a}}, err
}

func (j *importJob) locateGit(ctx context.Context, f importFile, w importer.Want) ([]arrival, error) {
	remote, err := gitremote.Parse(w.Git)
	if err != nil {
		return nil, err
	}
	if err := j.trust(w, remote.String()); err != nil {
		return nil, err
	}
	from := lockfile.Source{Kind: lockfile.Git, Location: remote.String()}
	if err := j.unreachable[from]; err != nil {
		return nil, err
	}
	s, err := j.gitSourceOf(remote)
	if err != nil {
		return nil, err
	}
	refs, err := s.refs(ctx)
	if err != nil {
		j.unreachable[from] = err
		return nil, err
	}
	within, err := version.ParseRange(w.Range)
	if err != nil {
		return nil, err
	}
	chosen, tree, err := s.recorded(ctx, refs, w, within)
	if err != nil {
		return nil, err
	}
	var found []arrival
	for _, o := range chosen {
		d := manifest.Dependency{Git: s.url, Path: o.pathIfNeeded(), Version: w.Range, Ref: w.Ref, Unsigned: true}
		a := arrival{addition: addition{remote.Owner() + "/" + o.Name, d}, formerly: path.Base(o.Path)}
		offer, err := s.offerCommit(ctx, refs, a.name, d, tree, w.Range != "" && w.Commit == "")
		if err != nil {
			return nil, err
		}
		a.Ref = offer.entry.Ref
		if !j.located[a.name] {
			j.located[a.name] = true
			if err := j.pinWithSiblings(ctx, s, refs, offer); err != nil {
				return nil, err
			}
		}
		if same, err := s.stillMatches(w.Hash, tree, o); err != nil {
			return nil, err
		} else if !same {
			a.drift = fmt.Errorf("%s: %s no longer has the files that %s records; it is locked at commit %.12s", a.name, s.url, f.name, tree.commit.ID)
		}
		found = append(found, a)
	}
	return found, nil
}

// recorded returns a want's skills at its commit or, without one, where its ref is now.
func (s *gitSource) recorded(ctx context.Context, refs *gitfetch.Refs, w importer.Want, within version.Range) ([]offered, gitTree, error) {
	if strings.Trim(w.Commit, "0123456789abcdef") != "" {
		return nil, gitTree{}, fault.Invalid.New("%.60q is no commit id", w.Commit)
	}
	ref := cmp.Or(w.Commit, w.Ref)
	if ref == "" && w.Range != "" {
		newest, _ := newestTags(s.releaseTags(refs, ""), within)
		ref = newest.Name
	}
	tree, err := s.fetchRef(ctx, refs, ref)
	if err != nil {
		return nil, tree, err
	}
	d, err := tree.DiscoverAt(w.Path)
	if fault.KindOf(err) == fault.NotFound && len(w.Names) > 0 {
		d, err = tree.Discover() // it may have moved
	}
	if err != nil {
		return nil, tree, fmt.Errorf("%s: %w", s.url, err)
	}
	var found []offered
	for _, sk := range d.Skills {
		found = append(found, offered{sk, tree.Tree})
	}
	chosen, err := s.choose(s.url, found, d.Problems, InstallOptions{Skills: w.Names, All: true})
	return chosen, tree, err
}

// offerCommit returns a skill's candidate at a commit: the best tag there, else
// a snapshot. With anyCommit it is the best tag in range, wherever that is.
func (s *gitSource) offerCommit(ctx context.Context, refs *gitfetch.Refs, name string, d manifest.Dependency, tree gitTree, anyCommit bool) (*candidate, error) {
	base := lockfile.Entry{Name: name, Git: s.url, Ref: d.Ref, Path: d.Path}
	tagged, err := s.tagged(ctx, refs, base)
	if err != nil {
		return nil, err
	}
	var best *candidate
	for _, tag := range tagged {
		offer := offerTag(base, refs, tag)
		if e := offer.entry; (anyCommit || e.Commit == tree.commit.ID) && d.Range().Allows(e.Version) && (best == nil || isBetter(e.Version, best.entry.Version)) {
			best = offer
		}
	}
	switch {
	case best != nil:
		return best, nil
	case d.Version != "":
		return nil, fault.NotFound.New("%s has no tag at commit %.12s that matches %s", s.url, tree.commit.ID, d.Version)
	case d.Ref == "" && len(tagged) > 0:
		// Other tools follow the default branch. With no ref, an update would go back to the newest tag.
		base.Ref = cmp.Or(strings.TrimPrefix(refs.Head.Ref, "refs/heads/"), "HEAD")
	}
	base.Version, base.Commit = version.Snapshot(tree.commit.Time, tree.commit.ID), tree.commit.ID
	return &candidate{entry: base, pending: true}, nil
}

// pinWithSiblings pins a candidate, and at its commit those that it brings along and that have no pin.
func (j *importJob) pinWithSiblings(ctx context.Context, s *gitSource, refs *gitfetch.Refs, offer *candidate) error {
	if err := s.read(ctx, []*candidate{offer}); err != nil {
		return err
	}
	j.pinned[offer.entry.Name] = offer
	for name, d := range offer.siblings {
		if j.pinned[name] != nil {
			continue
		}
		sibling, err := s.offerCommit(ctx, refs, name, d, s.trees[offer.entry.Commit], false)
		if err == nil {
			err = j.pinWithSiblings(ctx, s, refs, sibling)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stillMatches holds a skill against the git tree id or the hash that the skills CLI recorded.
func (s *gitSource) stillMatches(hash string, tree gitTree, o offered) (bool, error) {
	if hash == "" {
		return true, nil
	}
	commit, err := object.GetCommit(s.repo.Storer(), plumbing.NewHash(tree.commit.ID))
	if err != nil {
		return false, err
	}
	folder, err := commit.Tree()
	if err == nil && o.Path != "." {
		folder, err = folder.Tree(o.Path)
	}
	if errors.Is(err, object.ErrDirectoryNotFound) {
		return false, nil // the path leads through a link
	} else if err != nil || plumbing.IsHash(hash) {
		return err == nil && folder.Hash.String() == hash, err
	}
	// Not the packed files: the hash leaves out symlinks, and covers what the packer excludes.
	var files []artifact.File
	err = folder.Files().ForEach(func(f *object.File) error {
		if f.Mode != filemode.Symlink {
			files = append(files, artifact.File{Path: f.Name, Size: f.Size, Open: f.Reader})
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return importer.HashMatches(hash, files, o.Path == ".")
}
