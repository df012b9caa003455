package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want it to say %q", got, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// kit is a repository whose v1.0.0 has memo, which needs ledger.
func kit(t *testing.T) *gittest.Repo {
	repo := gittest.New(t)
	repo.Skill("memo", "memo", "Write a memo.")
	repo.Write("memo/skill.toml", "keywords = [\"letters\"]\n[dependencies]\nledger = \"^1\"\n")
	repo.Skill("ledger", "ledger", "Reconcile the accounts.")
	repo.Release("v1.0.0")
	return repo
}

func published(report api.SyncReport) string { return fmt.Sprint(report.Published) }

// download fetches releases as an install does, checks them, and returns their files.
func download(t *testing.T, r *registrytest.Registry, compressed bool, refs ...api.Ref) ([][]artifact.File, error) {
	client := r.Admin()
	client.Compress = compressed
	all := make([][]artifact.File, len(refs))
	return all, client.Artifacts(t.Context(), refs, func(i int, head artifact.Head, layer io.Reader) error {
		equal(t, "digest", head.Digest(), refs[i].Digest)
		if _, err := trust.Verify(head.Digest(), head.Referrers, []*trust.Key{r.Key}); err != nil {
			return err
		}
		info, err := head.Parse()
		if err == nil {
			all[i], err = artifact.LoadLayer(layer, info.Layer.Digest, info.Config.Name)
		}
		return err
	})
}

func refOf(t *testing.T, r *registrytest.Registry, name, within string) api.Ref {
	return api.Ref{Name: name, Digest: must(r.Admin().Info(t.Context(), name, within)).Digest}
}

func TestPublishedVersionsOutliveTheirSource(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	equal(t, "first sync", published(*r.Publish(repo.URL(), "oak")), "[{oak/ledger [1.0.0]} {oak/memo [1.0.0]}]")
	first := refOf(t, r, "oak/memo", "")
	unchanged := func() {
		t.Helper()
		equal(t, "release", refOf(t, r, "oak/memo", "1.0.0"), first)
		contains(t, string(must(must(download(t, r, false, first))[0][0].Read())), "Write a memo.")
	}

	repo.Skill("memo", "memo", "Something else.")
	repo.Skill("extra", "extra", "New.")
	repo.Release("v1.0.0")
	moved := r.Sync()[0]
	equal(t, "after a move", published(moved), "[]")
	contains(t, moved.Problems, "v1.0.0: the tag has moved")
	unchanged()

	repo.Git("tag", "-d", "v1.0.0")
	equal(t, "problems after a deletion", r.Sync()[0].Problems, nil)
	repo.Tag("v1.0.0")
	contains(t, r.Sync()[0].Problems, "has moved")

	repo.Tag("memo-v1.0.0")
	contains(t, r.Sync()[0].Problems, "oak/memo@1.0.0 is already published, with other files")
	unchanged()

	equal(t, "removal", os.RemoveAll(repo.Dir), nil)
	contains(t, r.Sync()[0].Error, "cannot fetch")
	r.Stop()
	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
	unchanged()
}

func TestArchivingAndLatest(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	r.Publish(repo.URL(), "oak")
	hits := func() int { return must(r.Anonymous().Search(t.Context(), "letters", "", 5)).Total }
	equal(t, "hits", hits(), 1)

	repo.Remove("memo")
	repo.Release("v2.0.0")
	equal(t, "archived", r.Sync()[0].Archived, []string{"oak/memo"})
	repo.Git("tag", "v1.0.1", "v1.0.0")
	r.Sync()
	info := must(r.Anonymous().Info(t.Context(), "oak/memo", ""))
	equal(t, "after a backport", fmt.Sprint(info.Version, " ", info.Archived, " ", hits()), "1.0.1 true 0")
	must(download(t, r, true, refOf(t, r, "oak/memo", "")))

	repo.Git("tag", "v3.0.0-rc.1", "v1.0.0")
	r.Sync()
	equal(t, "hits once it is back", hits(), 1)
	equal(t, "latest", must(r.Anonymous().Search(t.Context(), "reconcile", "", 5)).Hits[0].Version, "2.0.0")
}

func TestSnapshotsOnlyWhenTheSkillChanged(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), gittest.New(t)
	equal(t, "empty repository", published(*r.Add(api.AddRepo{URL: repo.Dir, Namespace: "oak", Snapshots: new(true)})), "[]")
	repo.Skill("a", "a", "One.")
	repo.Skill("b", "b", "One.")
	repo.Commit("start")
	equal(t, "skills", len(r.Sync()[0].Published), 2)

	repo.Skill("b", "b", "Two.")
	commit := repo.Commit("change b")
	report := r.Add(api.AddRepo{URL: repo.URL(), Namespace: "oak"})
	equal(t, "versions", report.Versions, 3)
	contains(t, report.Published, "[{oak/b [0.0.0-")
	contains(t, report.Published, commit[:12])

	repo.Remove("a")
	repo.Commit("drop a")
	equal(t, "archived", r.Sync()[0].Archived, []string{"oak/a"})
	repo.Skill("a", "a", "One.")
	repo.Commit("restore a")
	equal(t, "after restoring", published(r.Sync()[0]), "[]")
	equal(t, "archived", must(r.Admin().Info(t.Context(), "oak/a", "")).Archived, false)
}

func TestFirstRepositoryOwnsAName(t *testing.T) {
	t.Parallel()
	r, first, second := registrytest.Start(t), kit(t), gittest.New(t)
	second.Skill("memo", "memo", "Mine now.")
	second.Skill("own", "own", "Mine.")
	second.Write("broken/SKILL.md", "---\nname: broken\n---\n")
	second.Release("v9.0.0")
	r.Publish(first.URL(), "oak")
	report := r.Publish(second.URL(), "oak")
	equal(t, "published", published(*report), "[{oak/own [9.0.0]}]")
	contains(t, report.Problems, "oak/memo is owned by "+first.URL())
	contains(t, report.Problems, "broken/SKILL.md")
	equal(t, "versions", must(r.Admin().Info(t.Context(), "oak/memo", "")).Versions, []string{"1.0.0"})
}

func TestVisibilityChangesOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	r, first, second := registrytest.Start(t), kit(t), gittest.New(t)
	step := func(url string, public *bool, wantErr string, wantPublic bool) {
		t.Helper()
		_, err := r.Admin().AddRepo(t.Context(), api.AddRepo{URL: url, Namespace: "oak", Public: public})
		contains(t, err, wantErr)
		_, err = r.Anonymous().Info(t.Context(), "oak/memo", "")
		equal(t, "readable", err == nil, wantPublic)
	}
	step(first.URL(), nil, "<nil>", false)
	step(second.URL(), new(true), "would also apply to the skills of "+first.URL(), false)
	step(filepath.Join(t.TempDir(), "gone"), new(true), "cannot fetch", false)
	equal(t, "repositories", len(must(r.Admin().Repos(t.Context()))), 1)
	equal(t, "mirrors", len(must(os.ReadDir(filepath.Join(r.Dir, "mirrors")))), 1)
	step(first.URL(), new(true), "<nil>", true)
	step(first.URL(), nil, "<nil>", true)
	step(second.URL(), nil, "<nil>", true)
	step(first.URL(), new(false), "<nil>", false)
}

// serveGit serves a repository over smart HTTP, to those who have the password.
func serveGit(t *testing.T, repo *gittest.Repo, password string) string {
	backend := &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Root: "/kit.git",
		Env: []string{"GIT_PROJECT_ROOT=" + repo.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, got, _ := req.BasicAuth(); got != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			http.Error(w, "wrong password "+got, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/kit.git"
}

func TestCredentialsAreUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	r, repo := registrytest.StartWith(t, registry.Config{Log: slog.New(slog.NewTextHandler(&log, nil))}), gittest.New(t)
	repo.Skill("memo", "memo", "One.")
	repo.Commit("start")
	url := serveGit(t, repo, "hunter2")
	login := func(password string) string { return strings.Replace(url, "//", "//bot:"+password+"@", 1) }

	_, anonymous := r.Admin().AddRepo(t.Context(), api.AddRepo{URL: url, Namespace: "oak"})
	contains(t, anonymous, "asks for credentials")
	_, wrong := r.Admin().AddRepo(t.Context(), api.AddRepo{URL: login("hunter3"), Namespace: "oak"})
	contains(t, wrong, "cannot fetch "+url)
	first := r.Add(api.AddRepo{URL: login("hunter2"), Namespace: "oak", Snapshots: new(true)})
	contains(t, first.Published, "oak/memo [0.0.0-")
	repo.Skill("memo", "memo", "Two.")
	repo.Commit("change")
	repo.AnnotatedTag("v1.0.0")
	second := r.Add(api.AddRepo{URL: strings.TrimSuffix(url, ".git"), Namespace: "oak"})
	equal(t, "published", published(*second), "[{oak/memo [1.0.0]}]")

	info := must(r.Admin().Info(t.Context(), "oak/memo", ""))
	equal(t, "source", info.Source.URL, url)
	shown := fmt.Sprint(wrong, fault.Hints(wrong), first, second, info, must(r.Admin().Repos(t.Context())))
	r.Stop()
	for _, path := range must(filepath.Glob(filepath.Join(r.Dir, "mirrors", "*", "*"))) {
		data, _ := os.ReadFile(path)
		shown += string(data)
	}
	if shown += log.String(); strings.Contains(shown, "hunter") {
		t.Errorf("a password got out: %s", shown)
	}
}

func TestPollingPassesARemoteThatHangs(t *testing.T) {
	t.Parallel()
	r, slow, repo := registrytest.StartWith(t, registry.Config{Poll: 40 * time.Millisecond, Log: slog.New(slog.DiscardHandler)}), kit(t), kit(t)
	hang, hung := make(chan struct{}), make(chan struct{}, 1)
	target := serveGit(t, slow, "")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		select {
		case <-hang:
			hung <- struct{}{}
			<-req.Context().Done()
		default:
			http.Redirect(w, req, target+req.URL.RequestURI(), http.StatusFound)
		}
	}))
	defer front.Close()
	defer r.Stop()
	r.Publish(front.URL, "slow")
	r.Publish(repo.URL(), "oak")
	close(hang)
	<-hung
	repo.Release("v1.1.0")
	eventually(t, "the tag is found", func() bool { return must(r.Admin().Info(t.Context(), "oak/memo", "")).Version == "1.1.0" })
}

func TestFetchTimesOut(t *testing.T) {
	t.Parallel()
	r := registrytest.StartWith(t, registry.Config{FetchTimeout: 100 * time.Millisecond})
	silent := httptest.NewUnstartedServer(nil)
	defer silent.Close()
	for _, scheme := range []string{"http", "git"} {
		_, err := r.Admin().AddRepo(t.Context(), api.AddRepo{URL: scheme + "://" + silent.Listener.Addr().String() + "/kit", Namespace: "oak"})
		contains(t, err, "timed out after 100ms")
	}
}

func TestNoVersionWithoutItsLayer(t *testing.T) {
	registrytest.NeedsEmbedded(t)
	t.Parallel()
	r, repo := registrytest.StartWith(t, registry.Config{Log: slog.New(slog.DiscardHandler)}), kit(t)
	folder := filepath.Join(r.Dir, "blobs", "zstd")
	equal(t, "breaking the blob store", errors.Join(os.Remove(folder), os.WriteFile(folder, nil, 0o600)), nil)
	_, err := r.Admin().AddRepo(t.Context(), api.AddRepo{URL: repo.URL(), Namespace: "oak", Public: new(true)})
	contains(t, err, "the registry failed")
	equal(t, "repositories", len(must(r.Admin().Repos(t.Context()))), 0)
	equal(t, "skills", len(must(r.Admin().Versions(t.Context(), []string{"oak/memo"})).Skills), 0)

	equal(t, "mending it", os.Remove(folder), nil)
	report := r.Add(api.AddRepo{URL: repo.URL(), Namespace: "oak"})
	equal(t, "versions", report.Versions, 2)
	equal(t, "public", report.Public, false)
}

func TestDamagedMirrorIsReplaced(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	r.Publish(repo.URL(), "oak")
	mirror := must(filepath.Glob(filepath.Join(r.Dir, "mirrors", "*")))[0]
	equal(t, "lock", os.WriteFile(filepath.Join(mirror, "refs", "tags", "v1.1.0.lock"), nil, 0o600), nil)
	repo.Release("v1.1.0")
	contains(t, r.Sync()[0].Published, "1.1.0")
}

func TestCorpusGivesTheSameDigestsInTwoRegistries(t *testing.T) {
	t.Parallel()
	names := gittest.CorpusNames(t)
	one, two := registrytest.Start(t), registrytest.Start(t)
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			request := api.AddRepo{URL: gittest.Corpus(t, name).URL(), Namespace: fmt.Sprint("n", i), Snapshots: new(true)}
			report := one.Add(request)
			equal(t, "published", two.Add(request).Published, report.Published)
			if report.Skills == 0 {
				t.Fatalf("nothing was published: %v", report.Problems)
			}
			var skills []string
			for _, p := range report.Published {
				skills = append(skills, p.Name)
			}
			var refs [2][]api.Ref
			var newest []api.Ref
			for j, r := range []*registrytest.Registry{one, two} {
				newest = nil
				for _, sk := range must(r.Admin().Versions(t.Context(), skills)).Skills {
					for i := range sk.Versions {
						refs[j] = append(refs[j], api.Ref{Name: sk.Name, Digest: sk.Digests.At(i)})
					}
					newest = append(newest, refs[j][len(refs[j])-1])
				}
			}
			equal(t, "versions", len(refs[0]), report.Versions)
			equal(t, "digests", refs[1], refs[0])
			must(download(t, one, true, newest...))
		})
	}
}
