package registry_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/export"
	"github.com/skillpkg/skillpkg/registry/front"
	"github.com/skillpkg/skillpkg/registry/openapi"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func TestOpenAPIDescribesEveryRouteAndNoOther(t *testing.T) {
	t.Parallel()
	r := registrytest.Start(t)
	var description struct {
		Paths map[string]map[string]json.RawMessage
	}
	res := ask(r, "GET "+openapi.Path)
	equal(t, "decoding", json.Unmarshal(res.Body.Bytes(), &description), nil)
	contains(t, res.Body, `"#/components/schemas/Skill"`)
	described := map[string]bool{}
	for path, methods := range description.Paths {
		for method := range methods {
			described[strings.ToUpper(method)+" "+path] = true
		}
	}
	routes := r.Handler.(*gin.Engine).Routes()
	for _, path := range []string{export.IndexPath, export.SkillPath, export.MarketplacePath, export.PluginPath} {
		routes = append(routes, gin.RouteInfo{Method: "GET", Path: path}, gin.RouteInfo{Method: "HEAD", Path: path})
	}
	for _, route := range routes {
		key := route.Method + " " + regexp.MustCompile(`[:*](\w+)`).ReplaceAllString(route.Path, "{$1}")
		if !described[key] {
			t.Errorf("%s has no row in registry/openapi/routes.go", key)
		}
		delete(described, key)
	}
	equal(t, "described, but not served", slices.Sorted(maps.Keys(described)), nil)
}

func TestMetricsAndLogKeepSecrets(t *testing.T) {
	t.Parallel()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	r := registrytest.StartWith(t, registry.Config{Log: slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	r.Add(api.AddRepo{URL: kit(t).URL(), Namespace: "secret"})
	for _, request := range []string{"GET /v2/secret/memo/manifests/latest", "GET /skills/secret/memo", "GET /secret/marketplace.json", "secret /secret", "GET /api/v1/search?q=merger"} {
		ask(r, request, "Authorization", "Bearer "+r.Token)
	}
	equal(t, "without a token", ask(r, "GET /metrics").Code, http.StatusUnauthorized)
	metrics := ask(r, "GET /metrics", "Authorization", "Bearer "+r.Token).Body.String()
	contains(t, metrics, `_count{method="GET",route="/v2/:namespace/:name/manifests/:reference",status="200"} 1`)
	contains(t, metrics, "skillpkg_skills 2")
	equal(t, "a private name in the metrics", strings.Contains(metrics, "secret"), false)
	r.Stop()
	lines := string(must(os.ReadFile(log.Name())))
	contains(t, lines, `"path":"/api/v1/search"`)
	equal(t, "a token or query in the log", strings.Contains(lines, r.Token) || strings.Contains(lines, "merger"), false)
}

func TestLimitsAndProxies(t *testing.T) {
	t.Parallel()
	r := registrytest.StartWith(t, registry.Config{HTTP: registry.HTTP{Config: front.Config{
		Rate: 1, MaxBody: 1 << 20, Proxies: []netip.Prefix{must(front.ParseProxy("198.51.100.0/24"))},
	}}})
	from := func(peer, forwarded, path string) *httptest.ResponseRecorder {
		req, res := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		req.RemoteAddr, req.Header["X-Forwarded-For"], req.Header["X-Forwarded-Proto"] = peer+":1", []string{forwarded}, []string{"https"}
		r.Handler.ServeHTTP(res, req)
		return res
	}
	contains(t, from("198.51.100.1", "203.0.113.9", "/").Body, "https://example.com")
	contains(t, from("203.0.113.8", "203.0.113.9", "/").Body, "http://example.com")
	for range 200 {
		from("203.0.113.1", "203.0.113.2", "/v2/_catalog")
		equal(t, "loopback", from("127.0.0.1", "203.0.113.1", "/v2/_catalog").Code, http.StatusOK)
	}
	// One request a second comes back, so a slow machine may need a few tries.
	eventually(t, "the limit follows the client through a proxy", func() bool {
		res := from("198.51.100.1", "127.0.0.1, 203.0.113.1, 198.51.100.2", "/v2/_catalog")
		return res.Code == http.StatusTooManyRequests && res.Header().Get("Retry-After") == "1" && strings.Contains(res.Body.String(), "TOOMANYREQUESTS")
	})
	equal(t, "a probe", from("203.0.113.1", "", "/readyz").Code, http.StatusOK)
	equal(t, "the client that it claimed to be", from("198.51.100.1", "203.0.113.2", "/v2/_catalog").Code, http.StatusOK)
	equal(t, "a large body", ask(r, "POST "+api.VersionsPath+" "+strings.Repeat(" ", 1<<20)+"{}").Code, http.StatusRequestEntityTooLarge)
}

func TestShutdownOverTLSLetsARequestFinish(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer donor.Close()
	listener, metrics := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	r := must(registry.Open(t.Context(), registry.Config{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler), HTTP: registry.HTTP{
		TLS: &tls.Config{Certificates: donor.TLS.Certificates, MinVersion: tls.VersionTLS12}, Metrics: metrics, Drain: 100 * time.Millisecond,
	}}))
	defer r.Close()
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- r.Serve(ctx, listener) }()
	for _, url := range []string{"https://" + listener.Addr().String() + "/readyz", "http://" + metrics.Addr().String() + "/metrics"} {
		res, err := donor.Client().Get(url)
		if err != nil {
			t.Fatal(err)
		}
		res.Body.Close()
		equal(t, url, res.StatusCode, http.StatusOK)
	}
	conn := must(tls.Dial("tcp", listener.Addr().String(), donor.Client().Transport.(*http.Transport).TLSClientConfig))
	defer conn.Close()
	must(io.WriteString(conn, "POST "+api.VersionsPath+" HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"))
	must(conn.Read(make([]byte, 100))) // the handler is running
	stop()
	eventually(t, "not ready", func() bool {
		return ask(&registrytest.Registry{Handler: r.Handler}, "GET /readyz").Code == http.StatusServiceUnavailable
	})
	time.Sleep(200 * time.Millisecond)
	must(io.WriteString(conn, "{}"))
	contains(t, string(must(io.ReadAll(conn))), "200 OK")
	equal(t, "Serve", <-served, nil)
}

func TestOCIConformance(t *testing.T) {
	t.Parallel()
	program, r, repo := testenv.Tool(t, "conformance"), registrytest.Start(t), kit(t)
	r.Publish(repo.URL(), "oak")
	digest := string(must(r.Admin().Info(t.Context(), "oak/memo", "")).Digest)
	m := must(v1.ParseManifest(ask(r, "GET /v2/oak/memo/manifests/"+digest).Body))
	signature := must(v1.ParseIndexManifest(ask(r, "GET /v2/oak/memo/referrers/"+digest).Body)).Manifests[0].Digest
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"OCI_REGISTRY=" + strings.TrimPrefix(r.URL, "http://"), "OCI_TLS=disabled", "OCI_REPO1=oak/memo", "OCI_REPO2=oak/ledger", "OCI_RESULTS_DIR=" + cmd.Dir,
		"OCI_API_PUSH=false", "OCI_API_BLOBS_DELETE=false", "OCI_API_MANIFESTS_DELETE=false", "OCI_API_TAGS_DELETE=false",
		"OCI_RO_DATA_TAGS=1.0.0 latest", "OCI_RO_DATA_MANIFESTS=" + digest + " " + signature.String(), "OCI_RO_DATA_REFERRERS=" + digest,
		"OCI_RO_DATA_BLOBS=" + m.Config.Digest.String() + " " + m.Layers[0].Digest.String(),
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	equal(t, "its verdict is a pass", bytes.Contains(out, []byte("OCI Conformance Result: Pass")), true)
	// With pushes off, the pinned version prints its verdict and then panics in
	// writing results.yaml, whatever the registry did. Any other failure counts.
	if !bytes.Contains(out, []byte("main.(*runner).ReportResultsYAML")) {
		equal(t, "the suite", err, nil)
	}
	// It passes, too, when it skips everything.
	for _, part := range []string{"Tag listing", "Blob get", "Blob head", "Manifest get by digest", "Manifest get by tag", "Referrers"} {
		equal(t, part+" passed", regexp.MustCompile(part+`\.*: +Pass`).Match(out), true)
	}
}
