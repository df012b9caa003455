package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A proxy stands in front of a real registry, and is honest until told otherwise.
type proxy struct {
	*httptest.Server
	honest   http.Handler
	requests atomic.Int32

	listsForgedNeeds bool

	t        *testing.T
	registry *rig.Registry
	upstream *remote.Client
	routes   atomic.Pointer[map[string]http.HandlerFunc]
}

func newProxy(t *testing.T, registry *rig.Registry) *proxy {
	t.Helper()
	target, err := url.Parse(registry.URL)
	check(t, err)
	p := &proxy{t: t, registry: registry, honest: httputil.NewSingleHostReverseProxy(target)}
	p.upstream, err = remote.New(registry.URL)
	check(t, err)
	p.answer(nil)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		// net/http closes a request's body once the answer starts, which breaks a proxy that is still reading it.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if handler := (*p.routes.Load())[r.URL.Path]; handler != nil {
			handler(w, r)
			return
		}
		p.honest.ServeHTTP(w, r)
	}))
	t.Cleanup(p.Close)
	return p
}

// answer takes over the given paths, and starts the count of requests again.
func (p *proxy) answer(routes map[string]http.HandlerFunc) {
	p.routes.Store(&routes)
	p.requests.Store(0)
}

// A parcel is a whole artifact.
type parcel struct {
	artifact.Head
	layer []byte
}

// fetch returns a release as the real registry has it.
func (p *proxy) fetch(name, version string) parcel {
	p.t.Helper()
	versions, err := p.upstream.Versions(p.t.Context(), []string{name})
	check(p.t, err)
	skill, i := findRelease(versions, name, version)
	if skill == nil {
		p.t.Fatalf("the registry has no %s@%s", name, version)
	}
	got, err := p.download(api.Ref{Name: name, Digest: skill.Digests.At(i)})
	check(p.t, err)
	return got
}

func (p *proxy) download(ref api.Ref) (got parcel, err error) {
	err = p.upstream.Artifacts(p.t.Context(), []api.Ref{ref}, func(_ int, head artifact.Head, layer io.Reader) (err error) {
		got.Head = head
		got.layer, err = io.ReadAll(layer)
		return err
	})
	return got, err
}

func findRelease(versions *api.Versions, name, version string) (*api.Skill, int) {
	for s, skill := range versions.Skills {
		if i := slices.Index(skill.Versions, version); skill.Name == name && i >= 0 {
			return &versions.Skills[s], i
		}
	}
	return nil, 0
}

// substitute lists forged as name@version, and serves it for any digest of that name.
func (p *proxy) substitute(name, version string, forged parcel) {
	p.answer(map[string]http.HandlerFunc{
		api.VersionsPath: func(w http.ResponseWriter, r *http.Request) {
			var request api.VersionsRequest
			p.report(json.NewDecoder(r.Body).Decode(&request))
			// A forgery may be listed with the dependencies that it claims.
			var needs map[string]string
			if info, err := forged.Parse(); err == nil && p.listsForgedNeeds {
				needs = info.Config.Dependencies
			}
			versions, err := p.upstream.Versions(r.Context(), slices.AppendSeq(request.Names, maps.Keys(needs)))
			p.report(err)
			if skill, i := findRelease(versions, name, version); skill != nil {
				copy(skill.Digests[i*sha256.Size:], api.Digests{}.Append(forged.Digest()))
				if needs != nil {
					listed := map[string]map[string]string{}
					maps.Copy(listed, skill.Dependencies)
					listed[version], skill.Dependencies = needs, listed
				}
			}
			_ = json.NewEncoder(w).Encode(versions)
		},
		api.ArtifactsPath: func(w http.ResponseWriter, r *http.Request) {
			var request api.ArtifactsRequest
			p.report(json.NewDecoder(r.Body).Decode(&request))
			var stream []byte
			for _, ref := range request.Artifacts {
				next := forged
				if ref.Name != name {
					var err error
					next, err = p.download(ref)
					p.report(err)
				}
				stream = append(next.AppendFrame(append(stream, byte(api.Plain)), int64(len(next.layer))), next.layer...)
			}
			w.Header().Set("Content-Type", api.StreamType)
			_, _ = w.Write(stream) // the client may hang up on a forgery
		},
	})
}

// report is check for a handler's goroutine.
func (p *proxy) report(err error) {
	if err != nil {
		p.t.Errorf("proxy: %v", err)
	}
}

// signed returns a with the given key's signature, and no other.
func (p *proxy) signed(a parcel, privateKey []byte) parcel {
	p.t.Helper()
	signer, err := trust.LoadSigner(privateKey, nil)
	check(p.t, err)
	signature, err := signer.Sign(a.Manifest)
	check(p.t, err)
	a.Referrers = []artifact.Referrer{signature}
	return a
}

// remade returns a with another layer and an edited config, well signed by the registry's own key.
func (p *proxy) remade(a parcel, layer []byte, edit func(*artifact.Config)) parcel {
	p.t.Helper()
	info, err := a.Parse()
	check(p.t, err)
	if edit != nil {
		edit(&info.Config)
	}
	key, err := os.ReadFile(filepath.Join(p.registry.Data, "signing.key"))
	check(p.t, err)
	head := artifact.New(info.Config, info.Origin, artifact.Layer{Digest: artifact.DigestOf(layer), Size: int64(len(layer))})
	return p.signed(parcel{head, layer}, key)
}

// edited returns a copy of data with old replaced, which must be there.
func edited(t *testing.T, data []byte, old, replacement string) []byte {
	t.Helper()
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("no %q to replace", old)
	}
	return bytes.Replace(data, []byte(old), []byte(replacement), 1)
}
