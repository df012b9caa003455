package index

import (
	"path"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/skillpkg/skillpkg/internal/gittest"
)

func storage(t testing.TB, r *gittest.Repo) *filesystem.Storage {
	s := filesystem.NewStorageWithOptions(osfs.New(r.Git("rev-parse", "--absolute-git-dir")), cache.NewObjectLRU(16*cache.MiByte), filesystem.Options{KeepDescriptors: true})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func walk(t testing.TB, r *gittest.Repo, o WalkOptions) ([]*Batch, Summary) {
	t.Helper()
	s := storage(t, r)
	o.Namespace = "oak"
	var batches []*Batch
	summary, err := OpenGit(s, "Kit").Walk(t.Context(), s, o, func(b *Batch) error {
		batches = append(batches, b)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return batches, summary
}

func TestCorpus(t *testing.T) {
	for _, name := range gittest.CorpusNames(t) {
		t.Run(name, func(t *testing.T) {
			r := gittest.Corpus(t, name)
			batches, summary := walk(t, r, WalkOptions{Snapshots: true})
			var newest *Batch
			releases, problems := 0, map[string]bool{}
			for _, b := range batches {
				if releases += len(b.Releases); len(b.Releases) > 0 {
					newest = b
				}
				for _, p := range b.Problems {
					problems[p.Error()] = true
				}
			}
			if newest == nil || len(summary.Failed) > 0 {
				t.Fatalf("%d releases; failed: %v", releases, summary.Failed)
			}
			t.Logf("%d releases, %d skills at %s, %d tags ignored", releases, len(newest.Releases), newest.Tag.Version, summary.Ignored)
			for p := range problems {
				t.Log(p)
			}
			sameAsGit(t, r, newest)
		})
	}
}

// sameAsGit compares a batch's files with what git ls-tree lists.
func sameAsGit(t *testing.T, r *gittest.Repo, b *Batch) {
	inGit := map[string]string{} // "mode blob id", by path
	for line := range strings.SplitSeq(strings.TrimSuffix(r.Git("ls-tree", "-rz", b.Commit.ID), "\x00"), "\x00") {
		what, name, _ := strings.Cut(line, "\t")
		inGit[name] = what
	}
	for _, release := range b.Releases {
		want := map[string]string{}
		for name, what := range inGit {
			if within(name, release.Skill.Path) {
				if strings.HasPrefix(what, "120000") {
					what = inGit[path.Join(path.Dir(name), r.Git("cat-file", "blob", b.Commit.ID+":"+name))]
				}
				want[name] = what
			}
		}
		for _, f := range release.Package.Files {
			got := map[bool]string{false: "100644", true: "100755"}[f.Executable] + " blob " + plumbing.ComputeHash(plumbing.BlobObject, must(f.Read())).String()
			name := join(release.Skill.Path, f.Path)
			if got != want[name] {
				t.Errorf("%s is %s, and in git %s", name, got, want[name])
			}
			delete(want, name)
		}
		if len(want) > 0 {
			t.Errorf("%s lacks %v", release.Name, want)
		}
	}
}
