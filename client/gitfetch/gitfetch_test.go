package gitfetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

// configure gives git these keys and values, and none of the user's.
func configure(t *testing.T, pairs ...string) {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "no_proxy", "curl_ca_bundle", "git_ssl_cainfo"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	t.Setenv("GIT_CONFIG_COUNT", strconv.Itoa(len(pairs)/2))
	for i := range len(pairs) / 2 {
		t.Setenv("GIT_CONFIG_KEY_"+strconv.Itoa(i), pairs[2*i])
		t.Setenv("GIT_CONFIG_VALUE_"+strconv.Itoa(i), pairs[2*i+1])
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T, url string) *Repo {
	t.Helper()
	scratch := t.TempDir()
	r := Open(must(gitremote.Parse(url))(t), Options{Scratch: scratch})
	t.Cleanup(func() {
		err := r.Close()
		if left, _ := os.ReadDir(scratch); err != nil || len(left) > 0 {
			t.Errorf("Close: %v, and it left %v", err, left)
		}
	})
	return r
}

// history returns a repository and its four commits: two untagged, v1.0.0, and the tip.
func history(t *testing.T) (*gittest.Repo, []string) {
	src := gittest.New(t)
	var commits []string
	for i := range 4 {
		src.Skill("memo", "memo", "take "+strconv.Itoa(i))
		commits = append(commits, src.Commit("edit"))
		if i == 2 {
			src.AnnotatedTag("v1.0.0")
			src.Git("branch", "feature/x")
		}
	}
	src.Git("update-server-info")
	return src, commits
}

func TestEachTransport(t *testing.T) {
	src, commits := history(t)
	smart, private := src.Serve(t, ""), src.Serve(t, "SECRET")
	dumb := httptest.NewServer(http.FileServer(http.Dir(src.Dir)))
	defer dumb.Close()
	for name, c := range map[string]struct {
		url          string
		config       []string
		noGit, byGit bool
	}{
		"file":              {url: src.URL()},
		"protocol 0":        {url: src.URL(), config: []string{"protocol.version", "0"}},
		"go-git":            {url: smart.Remote},
		"no git":            {url: smart.Remote, noGit: true},
		"configured":        {url: smart.Remote, config: []string{"http.extraHeader", "X-Team: oak"}, byGit: true},
		"password in URL":   {url: strings.Replace(private.Remote, "//", "//bot:SECRET@", 1), noGit: true},
		"credential helper": {url: private.Remote, config: []string{"credential.helper", "!f() { echo username=bot; echo password=SECRET; }; f"}},
		"dumb":              {url: dumb.URL + "/.git"},
	} {
		t.Run(name, func(t *testing.T) {
			if configure(t, c.config...); c.noGit {
				t.Setenv("PATH", "")
			}
			smart.ByGit.Store(0)
			r := open(t, c.url)
			git, refs := r.Git(), must(r.Refs(t.Context()))(t)
			tag := Target{"refs/tags/v1.0.0", refs.Tags["v1.0.0"].Object, commits[2]}
			if refs.Head != (Target{"refs/heads/main", commits[3], commits[3]}) || refs.Tags["v1.0.0"] != tag || tag.Object == tag.Commit || len(refs.Tags) != 1 || len(refs.Branches) != 2 {
				t.Fatalf("got %+v", refs)
			}
			fetch := func(r *Repo, want string, targets ...Target) {
				t.Helper()
				got := must(r.Fetch(t.Context(), targets...))(t)[0]
				if found := must(r.Git().Tree(got.Root).Discover())(t); got.ID != want || len(found.Skills) != 1 {
					t.Fatalf("got %s with %d skills, want %s", got.ID, len(found.Skills), want)
				}
			}
			fetch(r, commits[2], tag, refs.Head)
			if r.Storer().HasEncodedObject(plumbing.NewHash(tag.Object)) != nil {
				t.Error("the tag object is missing")
			}
			if name != "dumb" && r.Storer().HasEncodedObject(plumbing.NewHash(commits[1])) == nil {
				t.Error("history was fetched")
			}
			if byGit := smart.ByGit.Load() > 0; byGit != c.byGit {
				t.Errorf("git connected: %t", byGit)
			}
			fetch(r, commits[1], Target{Commit: commits[1]})
			fetch(r, commits[0], Target{Commit: commits[0][:7]})
			must(git.Commit(plumbing.NewHash(commits[3])))(t)

			// As a lockfile asks: by id, with no listing first.
			fetch(open(t, c.url), commits[2], Target{Commit: commits[2]})
			fetch(open(t, c.url), commits[0], Target{Commit: commits[0]})
			if _, err := open(t, c.url).Fetch(t.Context(), Target{Commit: strings.Repeat("ab", 20)}); fault.KindOf(err) != fault.NotFound {
				t.Errorf("a commit that is gone: %v", err)
			}
		})
	}
}

func TestRewrittenHostIsNotContacted(t *testing.T) {
	src, _ := history(t)
	original, mirror := src.Serve(t, ""), src.Serve(t, "")
	configure(t, "url."+mirror.URL+"/.insteadOf", original.URL+"/")
	r := open(t, original.Remote)
	must(r.Fetch(t.Context(), must(r.Refs(t.Context()))(t).Head))(t)
	if n := original.Requests.Load(); n > 0 {
		t.Errorf("the original host got %d requests", n)
	}
}

func TestProxy(t *testing.T) {
	src, _ := history(t)
	behind, direct := src.Serve(t, ""), src.Serve(t, "")
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.Host = behind.Listener.Addr().String() }})
	defer proxy.Close()
	configure(t)
	t.Setenv("http_proxy", proxy.URL)
	r := open(t, direct.Remote)
	must(r.Fetch(t.Context(), must(r.Refs(t.Context()))(t).Head))(t)
	if n := direct.Requests.Load(); n > 0 {
		t.Errorf("%d requests went past the proxy", n)
	}
}

func TestNothingRuns(t *testing.T) {
	src, _ := history(t)
	dir := t.TempDir()
	hook := filepath.Join(dir, "reference-transaction")
	if err := os.WriteFile(hook, []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	configure(t, "core.hooksPath", dir, "protocol.ext.allow", "always", "url.ext::"+hook+" .insteadOf", "file:///ext/")
	r := open(t, src.URL())
	must(r.Fetch(t.Context(), must(r.Refs(t.Context()))(t).Head))(t)
	if _, err := open(t, "file:///ext/kit").Refs(t.Context()); err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("ext: %v", err)
	}
	if _, err := os.Stat(hook + ".ran"); err == nil {
		t.Error("the program ran")
	}
}

func TestUnreachable(t *testing.T) {
	src, commits := history(t)
	server := src.Serve(t, "right")
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = silent.Close() }()
	for _, c := range []struct{ url, want string }{
		{server.Remote, "asks for credentials"},
		{strings.Replace(server.Remote, "//", "//bot:SECRET@", 1), "Authentication failed"},
		{src.Serve(t, "").URL + "/missing.git", "not found"},
		{src.URL() + "/missing", "does not appear to be a git repository"},
		{"http://bot:SECRET@" + silent.Addr().String() + "/kit", "timed out"},
		{"git://" + silent.Addr().String() + "/kit", "timed out"},
	} {
		configure(t)
		r := open(t, c.url)
		if c.want == "timed out" {
			r.options.Timeout = 200 * time.Millisecond
		}
		_, listErr := r.Refs(t.Context())
		_, fetchErr := r.Fetch(t.Context(), Target{Commit: commits[3]})
		for _, err := range []error{listErr, fetchErr} {
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), r.remote.String()) ||
				strings.Contains(err.Error()+strings.Join(fault.Hints(err), ""), "SECRET") || fault.KindOf(err) == fault.NotFound {
				t.Errorf("%s: got %v, want %q", c.url, err, c.want)
			}
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := open(t, "git://"+silent.Addr().String()+"/kit").Refs(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("after the caller gave up: %v", err)
	}
}

func TestStallInsideThePack(t *testing.T) {
	src, _ := history(t)
	behind := src.Serve(t, "")
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Host, p.Out.URL.Scheme = behind.Listener.Addr().String(), "http"
		},
		ModifyResponse: func(response *http.Response) error {
			body, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			rest, hang := io.Pipe()
			context.AfterFunc(response.Request.Context(), func() { _ = hang.Close() })
			if at := bytes.Index(body, []byte("PACK")); at >= 0 {
				response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:at+40]), rest))
			} else {
				response.Body = io.NopCloser(bytes.NewReader(body))
			}
			return err
		},
	})
	defer proxy.Close()
	for _, config := range [][]string{nil, {"http.extraHeader", "X-Team: oak"}} {
		configure(t, config...)
		r := open(t, proxy.URL+gittest.ServedPath)
		head := must(r.Refs(t.Context()))(t).Head
		r.options.Timeout = 300 * time.Millisecond
		if _, err := r.Fetch(t.Context(), head); err == nil || !strings.Contains(err.Error(), "timed out") {
			t.Errorf("with %q: %v", config, err)
		}
	}
}

func TestSlowRemoteIsNoStall(t *testing.T) {
	r := &Repo{dir: t.TempDir(), options: Options{Timeout: 400 * time.Millisecond}}
	var progress activity
	err := r.watch(t.Context(), false, &progress, func(ctx context.Context) error {
		for range 60 {
			time.Sleep(10 * time.Millisecond)
			progress.Add(1)
		}
		return ctx.Err()
	})
	if err != nil {
		t.Error(err)
	}
}

func TestEmptyRepository(t *testing.T) {
	configure(t)
	src := gittest.New(t)
	for _, url := range []string{src.URL(), src.Serve(t, "").Remote} {
		if target, ok := must(open(t, url).Refs(t.Context()))(t).Find("HEAD"); ok {
			t.Errorf("%s has %v", url, target)
		}
	}
}

func TestFindAndSplit(t *testing.T) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 40)
	refs := newRefs(gitremote.Listing{Head: "refs/heads/main", IDs: map[string]string{
		"HEAD": a, "refs/heads/main": a, "refs/heads/feature/x": a, "refs/heads/both": a, "refs/tags/both": b, "refs/tags/feature": b,
	}})
	for ref, want := range map[string]string{"HEAD": a, "both": b, "refs/heads/both": a, "BBBBBBB": b, "1234567": "1234567", "abc": "", "gone": "", "": ""} {
		if got, ok := refs.Find(ref); got.Commit != want || ok != (want != "") {
			t.Errorf("Find(%q) = %v, %t", ref, got, ok)
		}
	}
	for text, want := range map[string][2]string{
		"main": {"main", ""}, "feature/x/a/b": {"feature/x", "a/b"}, "feature/y": {"feature", "y"},
		"refs/heads/main/a": {"refs/heads/main", "a"}, a + "/x": {a, "x"}, "gone/x": {},
	} {
		if ref, path, ok := refs.Split(text); [2]string{ref, path} != want || ok != (ref != "") {
			t.Errorf("Split(%q) = %q, %q, %t", text, ref, path, ok)
		}
	}
}
