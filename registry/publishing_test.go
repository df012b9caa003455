package registry_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func memoRepo(t testing.TB) *gittest.Repo {
	repo := gittest.New(t)
	repo.Skill("memo", "memo", "First.")
	repo.Release("v1.0.0")
	return repo
}

func hookOf(t testing.TB, r *registrytest.Registry, url string) api.Webhook {
	return *must(r.Admin().Webhook(t.Context(), api.WebhookRequest{RepoRef: api.RepoRef{URL: url}}))
}

func deliver(t testing.TB, r *registrytest.Registry, hook api.Webhook) string {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+hook.Path, strings.NewReader("{}")))
	request.Header.Set("X-Gitlab-Token", hook.Secret)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	return fmt.Sprintf("%d %s", answer.StatusCode, must(io.ReadAll(answer.Body)))
}

func hasVersion(t testing.TB, r *registrytest.Registry, name, version string) func() bool {
	return func() bool {
		_, err := r.Anonymous().Info(t.Context(), name, version)
		return err == nil
	}
}

// A gatedRemote is a git server whose chosen requests wait until it is opened.
type gatedRemote struct {
	url      string
	holds    atomic.Pointer[string] // the method that waits
	held     atomic.Int64
	listings atomic.Int64
	open     func()
}

func gated(t *testing.T, repo *gittest.Repo) *gatedRemote {
	proxy, opened := httputil.NewSingleHostReverseProxy(must(url.Parse(repo.Serve(t, "").URL))), make(chan struct{})
	g := &gatedRemote{open: sync.OnceFunc(func() { close(opened) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			g.listings.Add(1)
		}
		if method := g.holds.Load(); method != nil && *method == request.Method {
			g.held.Add(1)
			<-opened
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(func() { g.open(); server.Close() })
	g.url = server.URL + gittest.ServedPath
	return g
}

func TestWebhooksDuringASyncAreKeptAndCoalesced(t *testing.T) {
	r, repo := registrytest.Start(t), memoRepo(t)
	remote := gated(t, repo)
	r.Publish(remote.url, "oak")
	hook := hookOf(t, r, remote.url)
	refusal := deliver(t, r, api.Webhook{Path: hook.Path, Secret: "wrong"})
	contains(t, refusal, "401")
	equal(t, "an unknown repository", deliver(t, r, api.Webhook{Path: api.HooksPath + "/abc123", Secret: hook.Secret}), refusal)

	remote.holds.Store(new(http.MethodPost))
	repo.Skill("memo", "memo", "Second.")
	repo.Release("v1.1.0")
	contains(t, deliver(t, r, hook), "202")
	eventually(t, "a fetch", func() bool { return remote.held.Load() > 0 })
	repo.Release("v1.2.0")
	before := remote.listings.Load()
	for range 30 {
		deliver(t, r, hook)
	}
	remote.open()
	eventually(t, "the later tag", hasVersion(t, r, "oak/memo", "1.2.0"))
	r.Sync()
	if n := remote.listings.Load() - before; n > 3 { // two for the cued sync, and one for Sync
		t.Errorf("30 cues made %d listings", n)
	}
	must(r.Admin().RemoveRepo(t.Context(), api.RepoRef{URL: remote.url}))
	equal(t, "a removed repository", deliver(t, r, hook), refusal)
}

func TestMoreRemotesHangThanThereAreWorkers(t *testing.T) {
	const hanging = 34
	r, good := registrytest.Start(t), memoRepo(t)
	remote := gated(t, gittest.New(t))
	for i := range hanging {
		r.Publish(remote.url, fmt.Sprint("a", i))
	}
	r.Publish(good.URL(), "zoo") // last in line
	good.Release("v1.1.0")
	remote.holds.Store(new(http.MethodGet))
	var syncing sync.WaitGroup
	syncing.Go(func() { _, _ = r.Admin().Sync(t.Context(), "") })
	defer syncing.Wait()
	defer remote.open()
	eventually(t, "the tag behind them", hasVersion(t, r, "zoo/memo", "1.1.0"))
	eventually(t, "all to hang", func() bool { return remote.held.Load() == hanging })
	good.Release("v1.2.0")
	deliver(t, r, hookOf(t, r, good.URL()))
	eventually(t, "the webhook's tag", hasVersion(t, r, "zoo/memo", "1.2.0"))
	must(r.Admin().RemoveRepo(t.Context(), api.RepoRef{URL: remote.url, Namespace: "a0"}))
}

func TestTroubledRemotesLoseNothing(t *testing.T) {
	r := registrytest.StartWith(t, registry.Config{MaxRepoSize: 256 << 10})
	repos, digests := map[string]*gittest.Repo{}, map[string]api.Ref{}
	var served *gittest.Server
	for _, name := range []string{"forced", "gone", "good", "huge-git", "huge-http"} {
		repos[name] = memoRepo(t)
		address := repos[name].URL()
		if name == "huge-http" {
			served = repos[name].Serve(t, "")
			address = served.Remote
		}
		r.Publish(address, name)
		digests[name] = refOf(t, r, name+"/memo", "1.0.0")
	}
	repos["forced"].Git("checkout", "--orphan", "anew")
	repos["forced"].Git("tag", "-d", "v1.0.0")
	repos["forced"].Skill("memo", "memo", "Rewritten.")
	repos["forced"].Release("v1.0.0")
	if err := os.Rename(repos["gone"].Dir, filepath.Join(t.TempDir(), "away")); err != nil {
		t.Fatal(err)
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	for _, name := range []string{"huge-git", "huge-http"} {
		repos[name].Write("noise.bin", string(noise))
		repos[name].Release("v1.1.0")
	}
	repos["good"].Release("v1.1.0")
	for i, report := range r.Sync() {
		contains(t, fmt.Sprint(report.Error, report.Problems, report.Published),
			[]string{"has moved", "cannot fetch", "1.1.0", "--max-repo-size", "--max-repo-size"}[i])
		ref := refOf(t, r, report.Namespace+"/memo", "1.0.0")
		equal(t, report.Namespace, ref, digests[report.Namespace])
		must(download(t, r, false, ref))
	}
	before := served.Sent.Load()
	contains(t, r.Sync()[4].Error, "--max-repo-size")
	if sent := served.Sent.Load() - before; sent > 10000 {
		t.Errorf("a repository known to be too large was fetched again: %d bytes", sent)
	}
	repos["huge-http"].Git("tag", "-d", "v1.1.0")
	equal(t, "once it is small again", r.Sync()[4].Error, "")
}

// BenchmarkWebhookToInstallable times a new tag from its webhook until the registry lists it.
func BenchmarkWebhookToInstallable(b *testing.B) {
	r, repo := registrytest.Start(b), memoRepo(b)
	for i := range 20 {
		repo.Skill(fmt.Sprint("skill-", i), fmt.Sprint("skill-", i), "Text.")
	}
	address := repo.Serve(b, "").Remote
	r.Publish(address, "oak")
	hook := hookOf(b, r, address)
	var worst time.Duration
	for i := 1; b.Loop(); i++ {
		b.StopTimer()
		number := fmt.Sprintf("1.%d.0", i)
		repo.Skill("memo", "memo", number)
		repo.Release("v" + number)
		b.StartTimer()
		start := time.Now()
		for deliver(b, r, hook); !hasVersion(b, r, "oak/memo", number)(); time.Sleep(2 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				b.Fatal("the tag never came")
			}
		}
		worst = max(worst, time.Since(start))
	}
	b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
}

func TestSnapshotsWaitWhileSignedTagsAreRequired(t *testing.T) {
	r, repo := registrytest.Start(t), gittest.New(t)
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	repo.Skill("memo", "memo", "Text.")
	repo.Commit("Start")
	_, err := r.Admin().TagKeys(t.Context(), "oak", &api.TagKeys{Keys: []string{"nonsense"}})
	contains(t, err, "key 1")
	must(r.Admin().TagKeys(t.Context(), "oak", &api.TagKeys{Keys: []string{key}}))
	report := r.Add(api.AddRepo{URL: repo.URL(), Namespace: "oak", Snapshots: new(true)})
	contains(t, report.Problems, "a snapshot has no tag")
	equal(t, "versions", report.Versions, 0)
	must(r.Admin().TagKeys(t.Context(), "oak", &api.TagKeys{}))
	equal(t, "versions without the rule", r.Sync()[0].Versions, 1)
}
