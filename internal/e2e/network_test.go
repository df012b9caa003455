package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// body returns the real registry's answer to r, and copies its type to w.
func (p *proxy) body(w http.ResponseWriter, r *http.Request) []byte {
	answer := httptest.NewRecorder()
	p.honest.ServeHTTP(answer, r)
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	return answer.Body.Bytes()
}

func TestFailingRegistryChangesNothing(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, "text", "finance")
	for _, c := range []struct {
		name, cause string
		answer      func(p *proxy, w http.ResponseWriter, r *http.Request)
	}{
		{"silent", "timed out", func(_ *proxy, _ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // only then is a hang-up noticed
			<-r.Context().Done()
		}},
		{"dripping", "timed out", func(p *proxy, w http.ResponseWriter, r *http.Request) {
			for _, b := range p.body(w, r) {
				if _, err := w.Write([]byte{b}); err != nil || http.NewResponseController(w).Flush() != nil {
					return
				}
				time.Sleep(20 * time.Millisecond)
			}
		}},
		{"overloaded", "503", func(_ *proxy, w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}},
		{"a login page", "not a skillpkg registry", func(_ *proxy, w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, "<html><title>Sign in</title></html>")
		}},
		{"noise", "not a skillpkg registry", func(p *proxy, w http.ResponseWriter, r *http.Request) {
			p.body(w, r)
			_, _ = io.WriteString(w, "P\xff\xff\xff\xff\xff\xff\xff\xff\x1b[2J")
		}},
		{"cut short", "cut short|not a skillpkg registry", func(p *proxy, w http.ResponseWriter, r *http.Request) {
			body := p.body(w, r)
			_, _ = w.Write(body[:len(body)-100])
		}},
	} {
		for step, path := range map[string]string{"versions": api.VersionsPath, "artifacts": api.ArtifactsPath} {
			t.Run(c.name+"/"+step, func(t *testing.T) {
				t.Parallel()
				p := newProxy(t, registry)
				u := newUser(t, p.URL)
				if c.cause == "timed out" {
					u.env = append(u.env, "SKILLPKG_TIMEOUT=300ms")
				}
				var tries atomic.Int32
				p.answer(map[string]http.HandlerFunc{path: func(w http.ResponseWriter, r *http.Request) {
					tries.Add(1)
					c.answer(p, w, r)
				}})
				u.fails(1, regexp.QuoteMeta(p.URL)+".*("+c.cause+")", "install", victimSpec)
				// On a busy machine, the short time-out may end an honest request first.
				if n := tries.Load(); n > 5 || n < 2 && c.cause != "timed out" {
					t.Errorf("it tried %d times, want a few", n)
				}
			})
		}
	}

	t.Run("down", func(t *testing.T) {
		t.Parallel()
		p := newProxy(t, registry)
		u := newUser(t, p.URL)
		p.Close()
		u.fails(1, regexp.QuoteMeta(p.URL)+".*refused", "install", victimSpec)
	})
}

func TestBrokenDownloadIsResumed(t *testing.T) {
	t.Parallel()
	p := newProxy(t, startRegistry(t, "text", "finance"))
	for _, compress := range []string{"0", "1"} {
		u := newUser(t, p.URL)
		u.env = append(u.env, "SKILLPKG_COMPRESS="+compress)
		var broke atomic.Bool
		p.answer(map[string]http.HandlerFunc{api.ArtifactsPath: func(w http.ResponseWriter, r *http.Request) {
			body := p.body(w, r)
			if !broke.Swap(true) {
				body = body[:len(body)-100]
			}
			_, _ = w.Write(body)
		}})
		u.run(0, "install", victimSpec)
		u.run(0, "verify")
		if !broke.Load() {
			t.Error("no download was broken")
		}
	}
}

func TestInstallTakesTwoRequests(t *testing.T) {
	t.Parallel()
	p := newProxy(t, startRegistry(t, "text", "finance", "dev"))
	u := newUser(t, p.URL)
	takes := func(want int32, args ...string) {
		t.Helper()
		p.answer(nil)
		u.run(0, args...)
		if got := p.requests.Load(); got != want {
			t.Errorf("skillpkg %v made %d requests, want %d", args, got, want)
		}
	}
	takes(2, "install", victimSpec, "dev/release-notes", "text/meeting-notes")
	takes(0, "install")
	u.cloneAfresh()
	takes(0, "install", "--offline")
}
