package mirror

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMirrorFollowsTheRemote(t *testing.T) {
	for _, transport := range []string{"file", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			repo.Release("v1.0.0")
			repo.Release("v1.1.0")
			repo.AnnotatedTag("memo/v2.0.0")
			server, url := repo.Serve(t, ""), repo.URL()
			if transport == "http" {
				url = server.Remote
			}
			remote, err := gitremote.Parse(url)
			check(t, err)
			m := &Mirror{Dir: filepath.Join(t.TempDir(), "kit.git"), Remote: remote, Head: true, Timeout: time.Minute}
			follow := func() {
				t.Helper()
				refs, err := m.List(t.Context())
				check(t, err)
				check(t, m.Fetch(t.Context(), refs))
				if got, want := repo.Git("--git-dir", m.Dir, "show-ref", "--head", "-d"), repo.Git("show-ref", "--head", "-d"); got != want {
					t.Fatalf("the mirror has\n%s\nwant\n%s", got, want)
				}
				repo.Git("--git-dir", m.Dir, "fsck", "--connectivity-only")
			}
			follow()
			if loose, _ := os.ReadDir(filepath.Join(m.Dir, "refs", "tags")); len(loose) > 0 {
				t.Errorf("the first fetch wrote %d loose tags", len(loose))
			}

			// One tag is loose, as git leaves it. A failed fetch would start again, without the marker.
			repo.Git("--git-dir", m.Dir, "update-ref", "refs/tags/v1.1.0", "v1.0.0")
			marker := filepath.Join(m.Dir, "marker")
			check(t, os.WriteFile(marker, nil, 0o600))
			repo.Release("v1.2.0")
			repo.Git("tag", "-f", "v1.1.0")
			repo.Git("tag", "-d", "v1.0.0")
			follow()
			_, err = os.Stat(marker)
			check(t, err)
			if n := server.ByGit.Load(); n > 0 {
				t.Errorf("git had to help with %d requests", n)
			}
		})
	}
}

func TestTagMovesBetweenListingAndFirstFetch(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("start")
	repo.AnnotatedTag("v1.0.0")
	remote, err := gitremote.Parse(repo.URL())
	check(t, err)
	m := &Mirror{Dir: filepath.Join(t.TempDir(), "kit.git"), Remote: remote, Timeout: time.Minute}
	refs, err := m.List(t.Context())
	check(t, err)
	repo.Git("tag", "-d", "v1.0.0")
	repo.Git("prune")
	want := repo.Release("v1.0.0")
	check(t, m.Fetch(t.Context(), refs))
	if got := repo.Git("--git-dir", m.Dir, "rev-parse", "v1.0.0^{commit}"); got != want {
		t.Errorf("the tag is at %s, want %s", got, want)
	}
}

func TestHTTPNeedsNoGit(t *testing.T) {
	repo := gittest.New(t)
	want := repo.Release("v1.0.0")
	remote, err := gitremote.Parse(repo.Serve(t, "").Remote)
	check(t, err)
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	m := &Mirror{Dir: filepath.Join(t.TempDir(), "kit.git"), Remote: remote, Timeout: time.Minute}
	refs, err := m.List(t.Context())
	check(t, err)
	check(t, m.Fetch(t.Context(), refs))
	t.Setenv("PATH", path)
	if got := repo.Git("--git-dir", m.Dir, "rev-parse", "v1.0.0^{commit}"); got != want {
		t.Errorf("the tag is at %s, want %s", got, want)
	}
	repo.Git("--git-dir", m.Dir, "fsck", "--connectivity-only")
}

func TestHalfAPackDoesNotCountTowardsTheLimit(t *testing.T) {
	const size = 1 << 20
	repo, noise := gittest.New(t), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
	repo.Write("noise", string(noise))
	repo.Release("v1.0.0")
	backend := repo.Serve(t, "").Config.Handler
	var packs atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		backend.ServeHTTP(answer, r)
		// A mirror has three ways to fetch, and the last one gets a whole pack.
		if answer.Body.Len() > size && packs.Add(1) < 3 {
			answer.Body.Truncate(size * 3 / 4)
		}
		maps.Copy(w.Header(), answer.Header())
		_, _ = answer.Body.WriteTo(w)
	}))
	defer server.Close()
	remote, err := gitremote.Parse(server.URL + gittest.ServedPath)
	check(t, err)
	m := &Mirror{Dir: filepath.Join(t.TempDir(), "kit.git"), Remote: remote, Timeout: time.Minute, MaxSize: size * 5 / 4}
	refs, err := m.List(t.Context())
	check(t, err)
	check(t, m.Fetch(t.Context(), refs))
	if n := packs.Load(); n != 3 {
		t.Errorf("%d packs were sent, want 3", n)
	}
	repo.Git("--git-dir", m.Dir, "cat-file", "-e", "v1.0.0:noise")
}
