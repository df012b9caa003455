package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A History is a repository's release tags, read when first needed.
type History struct {
	Objects   *filesystem.Storage
	TagPrefix string
	Below     version.Version // if not zero, only lower versions count

	git  *index.Git
	tags []releaseTag // newest first
}

type releaseTag struct {
	index.Tag
	id plumbing.Hash
}

func checkoutHistory(top string) *History {
	// In a linked work tree, .git names a folder, whose commondir names the repository.
	dir := filepath.Join(top, ".git")
	follow := func(file, base string) {
		if data, err := os.ReadFile(file); err == nil {
			if dir = strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")); !filepath.IsAbs(dir) {
				dir = filepath.Join(base, dir)
			}
		}
	}
	follow(dir, top)
	follow(filepath.Join(dir, "commondir"), dir)
	return &History{Objects: filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRUDefault(),
		filesystem.Options{KeepDescriptors: true, AlternatesFS: osfs.New(filepath.VolumeName(dir) + "/")})}
}

func (h *History) close() { _ = h.Objects.Close() }

// last returns the skill's files at the highest tag that covers it, or nil.
// History that cannot be read, as in a partial clone, counts as none.
func (h *History) last(now *index.Tree, s *index.Skill) (tag string, pkg *index.Package) {
	if h == nil {
		return "", nil
	}
	if h.git == nil {
		h.readTags()
	}
	for _, t := range h.tags {
		if covers, _ := now.Covers(t.Tag, s.Name, s.Path); !covers {
			continue
		}
		if commit, err := h.git.Commit(t.id); err == nil {
			tree := h.git.Tree(commit.Root)
			if old, err := tree.Load(s.Path); err == nil {
				pkg, _ = tree.Pack(old)
			}
		}
		return t.Name, pkg
	}
	return "", nil
}

func (h *History) readTags() {
	h.git = index.OpenGit(h.Objects, "skill")
	refs, err := h.Objects.IterReferences()
	if err != nil {
		return
	}
	_ = refs.ForEach(func(ref *plumbing.Reference) error {
		name, isTag := strings.CutPrefix(ref.Name().String(), "refs/tags/")
		if t, ok := index.ParseTag(name, h.TagPrefix); isTag && ok && (h.Below.IsZero() || t.Version.Compare(h.Below) < 0) {
			h.tags = append(h.tags, releaseTag{t, ref.Hash()})
		}
		return nil
	})
	slices.SortFunc(h.tags, func(a, b releaseTag) int { return index.CompareTags(b.Tag, a.Tag) })
}
