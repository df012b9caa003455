package registry_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func TestSearchAnswer(t *testing.T) {
	r := registrytest.Start(t)
	repo := kit(t)
	r.Publish(repo.URL(), "oak")
	r.Publish(repo.URL(), "pine")
	found := must(r.Anonymous().Find(t.Context(), api.SearchQuery{Text: "reconcile", Namespace: "pine", Limit: 5}))
	equal(t, "counts", found.Counts.Namespaces, []api.Count{{Value: "oak", Count: 1}, {Value: "pine", Count: 1}})
	contains(t, found.Hits[0].Snippet, "{Reconcile true}")
	equal(t, "a bad filter", ask(r, "GET /api/v1/search?signed=perhaps").Code, http.StatusBadRequest)

	// No waiting: the first search after a sync has its tag.
	repo.Skill("abacus", "abacus", "Slide the beads.")
	repo.Release("v1.1.0")
	r.Sync()
	found = must(r.Anonymous().Search(t.Context(), "beads", "", 5))
	equal(t, "a new tag", fmt.Sprint(found.Total, found.Hits[0].Copies, found.Incomplete), "1 [pine/abacus] false")
}

func TestPrivateAndArchivedSkillsLeaveNoTraceInSearch(t *testing.T) {
	r := registrytest.Start(t)
	public := kit(t)
	r.Publish(public.URL(), "oak")
	answers := func() (all []string) {
		for _, q := range []string{"", "reconcile", "merger", "mergre", "merg", "&namespace=secret", "&license=acme"} {
			all = append(all, ask(r, "GET /api/v1/search?q="+q).Body.String())
		}
		return all
	}
	before := answers()
	const merger = "---\nname: merger\ndescription: Reconcile the merger.\nlicense: ACME\n---\n"
	private, retired := kit(t), gittest.New(t)
	private.Write("merger/SKILL.md", merger)
	private.Release("v2.0.0")
	r.Add(api.AddRepo{URL: private.URL(), Namespace: "secret"})
	retired.Write("merger/SKILL.md", merger)
	retired.Release("v1.0.0")
	r.Publish(retired.URL(), "old")
	contains(t, answers()[2], "old/merger")
	retired.Remove("merger/SKILL.md")
	retired.Write("README.md", "Gone.")
	retired.Release("v2.0.0")
	r.Sync()
	equal(t, "what an outsider sees", answers(), before)
	equal(t, "the admin's suggestion", must(r.Admin().Search(t.Context(), "mergre", "", 5)).Suggestion, "merger")
}

func TestDamagedSearchIndexIsRebuilt(t *testing.T) {
	each := func(pattern string, damage func(f *os.File, size int64) error) func(string) {
		return func(dir string) {
			for _, path := range must(filepath.Glob(filepath.Join(dir, "bleve", pattern))) {
				f := must(os.OpenFile(path, os.O_WRONLY, 0))
				must(0, damage(f, must(f.Stat()).Size()))
				must(0, f.Close())
			}
		}
	}
	scribble := func(f *os.File, size int64) error {
		_, err := f.Write(bytes.Repeat([]byte{0xA5}, int(size)))
		return err
	}
	cut := func(f *os.File, _ int64) error { return f.Truncate(0) }
	repo := kit(t)
	for name, damage := range map[string]func(dir string){
		"deleted":            func(dir string) { must(0, os.RemoveAll(dir)) },
		"scribbled segments": each("*.zap", scribble),
		"cut segments":       each("*.zap", cut),
		"scribbled root":     each("root.bolt", scribble),
		"cut root":           each("root.bolt", cut),
	} {
		t.Run(name, func(t *testing.T) {
			r := registrytest.Start(t)
			r.Publish(repo.URL(), "oak")
			dir := filepath.Join(r.Dir, "search")
			recovers := func() {
				must(download(t, r, false, refOf(t, r, "oak/memo", "")))
				eventually(t, "search is whole", func() bool {
					found, err := r.Anonymous().Search(t.Context(), "", "", 5)
					if err == nil && !found.Incomplete {
						equal(t, "skills in an answer that claims to be whole", found.Total, 2)
					}
					return err == nil && !found.Incomplete
				})
			}
			recovers()
			r.Stop()
			damage(dir)
			r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
			recovers()
			damage(dir)
			recovers()
			equal(t, "segments on disk again", len(must(filepath.Glob(filepath.Join(dir, "bleve", "*.zap")))) > 0, true)
		})
	}
}
