package ocifetch

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/ocitest"
	"github.com/skillpkg/skillpkg/internal/trust"
)

var files = map[string]string{"SKILL.md": "---\nname: pdf\ndescription: Reads PDFs.\n---\n", "run.sh": "echo\n"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dockerConfig keeps the user's own credentials out of the test.
func dockerConfig(t *testing.T, config string) string {
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600))
	return dir
}

func mustOpen(t *testing.T, address string) *Repository {
	r, err := Open(address, time.Minute)
	check(t, err)
	return r
}

func TestBothFormats(t *testing.T) {
	dockerConfig(t, "{}")
	registry := ocitest.Start(t, false)
	private, err := trust.GenerateKey()
	check(t, err)
	signer, err := trust.LoadSigner(private, nil)
	check(t, err)
	for tag, top := range map[string][]byte{
		"plain":    registry.Push("acme/pdf", "plain", artifact.Config{Name: "pdf"}, files),
		"toolhive": registry.PushToolHive("acme/pdf", "toolhive", artifact.Config{Name: "pdf"}, files),
	} {
		signature, err := signer.Sign(top)
		check(t, err)
		note := artifact.NewReferrer(top, "text/plain", []byte("note"), nil)
		registry.Attach("acme/pdf", note)
		registry.Attach("acme/pdf", signature)

		r := mustOpen(t, registry.Host+"/acme/pdf")
		if tags, err := r.Tags(t.Context()); err != nil || !slices.Contains(tags, tag) {
			t.Errorf("tags %v, %v; want %s among them", tags, err, tag)
		}
		head, info, err := r.Head(t.Context(), tag)
		check(t, err)
		if head.Digest() != artifact.DigestOf(top) || info.Config.Name != "pdf" {
			t.Errorf("%s: digest %s, name %q", tag, head.Digest(), info.Config.Name)
		}
		head.Referrers, err = r.Referrers(t.Context(), head.Digest())
		if want := []artifact.Referrer{signature, note}; err != nil || !reflect.DeepEqual(head.Referrers, want) {
			t.Errorf("%s: %d referrers, %v; want the signature, then the note", tag, len(head.Referrers), err)
		}
		if again, _, err := artifact.ReadFrame(bytes.NewReader(head.AppendFrame(nil, 0))); err != nil || !reflect.DeepEqual(again, head) {
			t.Errorf("%s: the head changed in a frame (%v)", tag, err)
		}
		var layer bytes.Buffer
		check(t, r.WriteLayer(t.Context(), &layer, info.Layer))
		got, err := artifact.LoadLayer(&layer, info.Layer.Digest, info.Folder)
		if err != nil || len(got) != 2 || got[0].Path != "SKILL.md" || !got[1].Executable {
			t.Errorf("%s: files %v, %v", tag, got, err)
		}
		if len(head.Index) > 0 {
			head.Manifest, head.Config = head.Platforms[0], head.Platforms[1]
			if _, err := head.Parse(); fault.KindOf(err) != fault.Refused {
				t.Errorf("another manifest under the same index: %v", err)
			}
		}
		if _, _, err := r.Head(t.Context(), "absent"); fault.KindOf(err) != fault.NotFound {
			t.Errorf("a missing tag: %v", err)
		}
	}
}

func TestDockerCredentials(t *testing.T) {
	registry := ocitest.Start(t, true)
	registry.Push("acme/pdf", "1.0.0", artifact.Config{Name: "pdf"}, files)
	auth := func(password string) string {
		return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry.Host, base64.StdEncoding.EncodeToString([]byte(ocitest.User+":"+password)))
	}
	for _, c := range []struct {
		name, config string
		ok           bool
	}{
		{"none", "{}", false},
		{"wrong", auth("not-it"), false},
		{"stored", auth(ocitest.Password), true},
		{"helper", `{"credsStore": "test"}`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name == "helper" && runtime.GOOS == "windows" {
				t.Skip("the helper is a shell script")
			}
			dir := dockerConfig(t, c.config)
			t.Setenv("PATH", dir)
			helper := fmt.Sprintf("#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", ocitest.User, ocitest.Password)
			check(t, os.WriteFile(filepath.Join(dir, "docker-credential-test"), []byte(helper), 0o700))
			_, _, err := mustOpen(t, registry.Host+"/acme/pdf").Head(t.Context(), "1.0.0")
			if c.ok && err != nil || !c.ok && (fault.KindOf(err) != fault.Unauthorized || !strings.Contains(fault.Hints(err)[0], "docker login")) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// inMemory answers every request without a socket, and notes the plain ones.
type inMemory struct {
	handler http.HandlerFunc
	mu      sync.Mutex
	plain   []string
}

func (m *inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if req.URL.Scheme == "http" && req.URL.Host != "localhost:1" {
		m.plain = append(m.plain, req.URL.String())
	}
	w := httptest.NewRecorder()
	m.handler(w, req)
	res := w.Result()
	res.Request = req
	return res, nil
}

func TestMisbehavingRegistry(t *testing.T) {
	dockerConfig(t, "{}")
	afterPing := func(h http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path != "/v2/" {
				h(w, req)
			}
		}
	}
	redirect := func(to string) http.HandlerFunc {
		return afterPing(http.RedirectHandler(to, http.StatusFound).ServeHTTP)
	}
	for name, c := range map[string]struct {
		host, want string
		handler    http.HandlerFunc
	}{
		"redirect to HTTP":       {"registry.invalid", "plain HTTP", redirect("http://other.invalid/")},
		"redirect into loopback": {"registry.invalid", "plain HTTP", redirect("http://localhost:2/")},
		"redirect off loopback":  {"localhost:1", "plain HTTP", redirect("http://other.invalid/")},
		"realm over HTTP": {"localhost:1", "http", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://other.invalid/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}},
		"huge answer": {"registry.invalid", "limit of 4 MiB", afterPing(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, strings.Repeat(" ", maxDocument+1))
		})},
		"endless pages": {"registry.invalid", "2,000 pages", afterPing(func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Link", "<"+req.URL.Path+`>; rel="next"`)
			_, _ = io.WriteString(w, "{}")
		})},
	} {
		network := &inMemory{handler: c.handler}
		r, err := open(c.host+"/acme/pdf", network)
		check(t, err)
		if _, err := r.Tags(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) || len(network.plain) > 0 {
			t.Errorf("%s: got %v after plain requests %v; want %q", name, err, network.plain, c.want)
		}
	}
	r, err := open("registry.invalid/acme/pdf", &inMemory{handler: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }})
	check(t, err)
	if _, _, err := r.Head(t.Context(), string(artifact.DigestOf(nil))); fault.KindOf(err) != fault.Refused {
		t.Errorf("other bytes under a digest: %v", err)
	}
}

func TestStall(t *testing.T) {
	dockerConfig(t, "{}")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/v2/" {
			w.(http.Flusher).Flush()
			<-req.Context().Done()
		}
	}))
	defer server.Close()
	r, err := Open(server.Listener.Addr().String()+"/acme/pdf", 200*time.Millisecond)
	check(t, err)
	if _, err := r.Tags(t.Context()); err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("got %v", err)
	}
}

func TestAddressesAndTags(t *testing.T) {
	for _, address := range []string{"ghcr.io", "ghcr.io/Acme/pdf", "ghcr.io/a/../b", "me:secret@ghcr.io/acme/pdf", "/acme/pdf", "ghcr.io/acme/pdf:1"} {
		if _, err := Open(address, 0); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
	for tag, want := range map[string]string{"1.2.3": "1.2.3", "v1.2.3-rc.1": "1.2.3-rc.1", "1.2.3_b.5": "1.2.3+b.5", "1.2": "", "latest": "", "sha256-ab": ""} {
		if v, ok := TagVersion(tag); ok != (want != "") || ok && v.String() != want {
			t.Errorf("%s: %v, %v; want %q", tag, v, ok, want)
		}
	}
}
