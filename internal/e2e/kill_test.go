package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A growingKit is a repository in which each release changes every skill.
type growingKit struct {
	*gittest.Repo
	skills, releases int
}

func (k *growingKit) grow() {
	k.releases++
	for i := range k.skills {
		name := fmt.Sprint("s", i)
		k.Skill(name, name, fmt.Sprintf("Step %d of release %d.", i, k.releases))
	}
	k.Release(fmt.Sprintf("v1.%d.0", k.releases))
}

// visible returns the digest of each name@version that a registry lists.
func (k *growingKit) visible(t *testing.T, c *remote.Client) (map[string]artifact.Digest, error) {
	var names []string
	for i := range k.skills {
		names = append(names, fmt.Sprint("oak/s", i))
	}
	answer, err := c.Versions(t.Context(), names)
	if err != nil {
		return nil, err
	}
	digests := map[string]artifact.Digest{}
	for _, s := range answer.Skills {
		for i, number := range s.Versions {
			digests[s.Name+"@"+number] = s.Digests.At(i)
		}
	}
	return digests, nil
}

func TestKillsDuringIndexingLoseNothing(t *testing.T) {
	t.Parallel()
	r, kit := &rig.Registry{Bin: binaries(t), Data: t.TempDir(), Flags: []string{"--poll", "0"}}, &growingKit{Repo: gittest.New(t), skills: 20}
	check(t, r.Start())
	defer r.Kill()
	kit.grow()
	check(t, r.Publish(kit.URL(), "oak"))
	admin := &remote.Client{URL: r.URL, Token: r.Token}
	keys, err := admin.Keys(t.Context())
	check(t, err)
	key, err := trust.ParseKey(keys[0])
	check(t, err)

	seen := map[string]artifact.Digest{}
	// verify downloads what has become visible, or all, and finds all that was visible before.
	verify := func(all bool) {
		now, err := kit.visible(t, admin)
		check(t, err)
		for id, digest := range seen {
			if now[id] != digest {
				t.Fatalf("%s was %s, and is now %q", id, digest, now[id])
			}
		}
		var refs []api.Ref
		for id, digest := range now {
			if name, _, _ := strings.Cut(id, "@"); all || seen[id] == "" {
				refs = append(refs, api.Ref{Name: name, Digest: digest})
			}
		}
		if seen = now; refs == nil {
			return
		}
		admin.Compress = !admin.Compress
		check(t, admin.Artifacts(t.Context(), refs, func(i int, head artifact.Head, layer io.Reader) error {
			if _, err := trust.Verify(refs[i].Digest, head.Referrers, []*trust.Key{key}); err != nil {
				return err
			}
			info, err := head.Parse()
			if err == nil {
				_, err = artifact.LoadLayer(layer, info.Layer.Digest, info.Config.Name)
			}
			return err
		}))
	}
	// Not through the client, which would try again.
	syncNow := func() error {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL+api.SyncPath, strings.NewReader("{}"))
		if err != nil {
			return err
		}
		req.Header.Set("Authorization", "Bearer "+r.Token)
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		} else if res.StatusCode != http.StatusOK {
			t.Errorf("sync: %s", res.Status)
		}
		return res.Body.Close()
	}

	// The span of the kills follows the length of a sync, so that they fall on both sides of its commit.
	random, span, interrupted := rand.New(rand.NewPCG(1, 2)), 100*time.Millisecond, 0
	for interrupted < 50 && !t.Failed() {
		if len(seen) == kit.skills*kit.releases {
			kit.grow()
		}
		ended := make(chan error, 1)
		go func() { ended <- syncNow() }()
		time.Sleep(time.Duration((0.3 + 0.7*random.Float64()) * float64(span)))
		verify(false)
		r.Kill()
		if <-ended != nil {
			interrupted++
			span += span / 10
		} else {
			span -= span / 4
		}
		check(t, r.Start())
		verify(false)
	}
	check(t, syncNow())
	if verify(true); len(seen) != kit.skills*kit.releases {
		t.Errorf("%d versions after the last sync, want %d", len(seen), kit.skills*kit.releases)
	}
	t.Logf("%d syncs killed, over %d releases", interrupted, kit.releases)
	if out, err := exec.Command(filepath.Join(r.Bin, "skillpkg-registry"), "check", "--data", r.Data).CombinedOutput(); err != nil {
		t.Errorf("check: %v\n%s", err, out)
	}
}

func TestReplicasServeWhileOneIsKilledInASync(t *testing.T) {
	t.Parallel()
	secrets, kit := t.TempDir(), &growingKit{Repo: gittest.New(t), skills: 3}
	token := filepath.Join(secrets, "token")
	flags := []string{"--database", testenv.Postgres(t), "--blobs", testenv.S3(t), "--signing-key", filepath.Join(secrets, "key"), "--admin-token-file", token}
	var replicas [2]*rig.Registry
	for i := range replicas {
		replicas[i] = &rig.Registry{Bin: binaries(t), Data: t.TempDir(), Flags: flags, Env: testenv.S3Env, TokenFile: token}
		check(t, replicas[i].Start())
		defer replicas[i].Kill()
	}
	// The balancer takes turns, and passes over a replica that refuses the connection.
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1"}) },
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			i, dialer := turn.Add(1), new(net.Dialer)
			if conn, err := dialer.DialContext(ctx, network, replicas[i%2].Listen); err == nil {
				return conn, nil
			}
			return dialer.DialContext(ctx, network, replicas[(i+1)%2].Listen)
		}},
	})
	defer balancer.Close()

	// The git server holds one fetch, so that the kill is sure to fall within a sync.
	var hold atomic.Bool
	git, fetching, killed := kit.Serve(t, ""), make(chan struct{}), make(chan struct{})
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && hold.CompareAndSwap(true, false) {
			close(fetching)
			<-killed
		}
		git.Config.Handler.ServeHTTP(w, r)
	}))
	defer gate.Close()
	letGo := sync.OnceFunc(func() { close(killed) })
	defer letGo()
	kit.grow()
	check(t, replicas[1].Publish(gate.URL+gittest.ServedPath, "oak"))
	install := func(spec string) {
		home, project := t.TempDir(), t.TempDir()
		for _, args := range [][]string{{"init", "--registry", balancer.URL}, {"add", spec}} {
			cmd := exec.Command(filepath.Join(binaries(t), "skillpkg"), args...)
			cmd.Dir, cmd.Env = project, rig.Env(home)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("skillpkg %s: %v\n%s", args, err, out)
			}
		}
	}
	var done atomic.Bool
	var all sync.WaitGroup
	defer all.Wait()
	defer done.Store(true)
	all.Go(func() {
		for ; !done.Load(); time.Sleep(100 * time.Millisecond) {
			install("oak/s0")
		}
	})

	kit.grow()
	hold.Store(true)
	all.Go(func() { _, _ = (&remote.Client{URL: replicas[0].URL, Token: replicas[0].Token}).Sync(t.Context(), "") }) // dies with it
	<-fetching
	taken := make(chan error, 1)
	go func() {
		_, err := (&remote.Client{URL: replicas[1].URL, Token: replicas[1].Token}).Sync(t.Context(), "")
		taken <- err
	}()
	select {
	case err := <-taken:
		t.Fatalf("two replicas synced one repository at once: %v", err)
	case <-time.After(time.Second):
	}
	replicas[0].Kill()
	letGo()
	start := time.Now()
	check(t, <-taken)
	t.Logf("the other replica had synced %s after the kill", time.Since(start))
	install("oak/s1@1.2.0")
}
