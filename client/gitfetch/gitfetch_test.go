package gitfetch

import (
	"testing"

	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

func TestFetch(t *testing.T) {
	src := gittest.New(t)
	src.Skill("a", "a", "one")
	one := src.Release("v1.0.0")
	src.Skill("a", "a", "two")
	src.Commit("two")
	remote, _ := gitremote.Parse(src.URL())
	r := Open(remote, Options{Scratch: t.TempDir()})
	defer func() { _ = r.Close() }()
	refs, err := r.Refs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range []Target{refs.Head, {Commit: one}} {
		commits, err := r.Fetch(t.Context(), target)
		if err != nil || commits[0].ID != target.Commit {
			t.Fatal(commits, err)
		}
	}
}
