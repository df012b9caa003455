package registry_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

// ask makes a request, given as "METHOD path body", with headers in pairs.
func ask(r *registrytest.Registry, request string, headers ...string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(request, " ", 3), "")
	req := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2]))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res := httptest.NewRecorder()
	r.Handler.ServeHTTP(res, req)
	return res
}

// Two registries that differ only in a private namespace must give an outsider the same answers.
// TestEveryRouteAgainstEveryCaller is the one that needs a row for each route.
func TestPrivateLooksLikeMissing(t *testing.T) {
	t.Parallel()
	with, without, secret, open := registrytest.Start(t), registrytest.Start(t), kit(t), gittest.New(t)
	open.Skill("door", "door", "Write a memo.")
	open.Write("door/skill.toml", "[dependencies]\n\"secret/memo\" = \"^1\"\n")
	open.Release("v1.0.0")
	with.Add(api.AddRepo{URL: secret.URL(), Namespace: "secret"})
	with.Publish(open.URL(), "open")
	without.Publish(open.URL(), "open")
	info := must(with.Admin().Info(t.Context(), "secret/memo", ""))
	digest, layer := string(info.Digest), string(info.Content)

	// The admin's answer differs between the two for each request, unless it is marked "=".
	requests := map[string][]string{
		"/healthz":                           {"=GET /healthz"},
		"/v2":                                {"=GET /v2"},
		"/v2/":                               {"=GET /v2/"},
		api.RegistryPath:                     nil, // only keys
		api.VersionsPath:                     {`POST /api/v1/versions {"names":["secret/memo"]}`, `POST /api/v1/versions {"names":["secret/memos","x/ledger"]}`},
		api.ArtifactsPath:                    {`POST /api/v1/artifacts {"artifacts":[{"name":"secret/memo","digest":"` + digest + `"}]}`, `=POST /api/v1/artifacts {"artifacts":[{"name":"open/door","digest":"` + digest + `"}]}`},
		api.NoticesPath:                      {`POST /api/v1/notices {"namespaces":["secret","open"]}`, `POST /api/v1/versions {"namespaces":["secret"]}`},
		api.StatusPath:                       {`POST /api/v1/status {"name":"secret/memo","version":"1.0.0","action":"deprecate","reason":"old"}`},
		api.SearchPath:                       {"GET /api/v1/search", "GET /api/v1/search?q=memo", "GET /api/v1/search?q=reconcil", "GET /api/v1/search?namespace=secret"},
		api.SkillsPath + "/:namespace/:name": {"GET /api/v1/skills/secret/memo", "GET /api/v1/skills/secret/memo?range=9", "GET /api/v1/skills/secret/memos"},
		api.ReposPath:                        {"GET /api/v1/repos", `=POST /api/v1/repos {"namespace":"secret"}`},
		api.SyncPath:                         {`POST /api/v1/sync {"namespace":"secret"}`},
		api.WhoAmIPath:                       {"=GET /api/v1/whoami"},
		api.TokensPath:                       nil, // tokens say nothing of what exists
		api.TokensPath + "/:token":           nil,
		api.NamespacesPath:                   {"GET /api/v1/namespaces"},
		api.NamespacesPath + "/:namespace":   {"PATCH /api/v1/namespaces/secret {}"},
		api.LogPath:                          {"GET /api/v1/log?namespace=secret"},
		"/v2/token":                          {"GET /v2/token?scope=repository:secret/memo:pull"},
		"/v2/_catalog":                       {"GET /v2/_catalog"},
		"/v2/:namespace/:name/tags/list":     {"GET /v2/secret/memo/tags/list"},
		"/v2/:namespace/:name/manifests/:reference": {"GET /v2/secret/memo/manifests/latest", "HEAD /v2/secret/memo/manifests/" + digest,
			"=GET /v2/open/door/manifests/" + digest, "PUT /v2/secret/memo/manifests/latest"},
		"/v2/:namespace/:name/blobs/uploads/":    {"POST /v2/secret/memo/blobs/uploads/"},
		"/v2/:namespace/:name/blobs/uploads/:id": {"PATCH /v2/secret/memo/blobs/uploads/x", "PUT /v2/secret/memo/blobs/uploads/x"},
		"/v2/:namespace/:name/blobs/:digest":     {"GET /v2/secret/memo/blobs/" + layer, "HEAD /v2/secret/memo/blobs/" + layer, "=GET /v2/open/door/blobs/" + layer},
		"/v2/:namespace/:name/referrers/:digest": {"GET /v2/secret/memo/referrers/" + digest, "=GET /v2/open/door/referrers/" + digest},
	}
	followed := `{"url":"` + secret.URL() + `"}`
	requests[api.ProgressPath] = []string{"POST /api/v1/repos/status " + followed}
	requests[api.WebhookPath] = []string{"POST /api/v1/repos/webhook " + followed}
	requests[api.RemoveRepoPath] = []string{`=POST /api/v1/repos/remove {"namespace":"secret","url":"https://example.com/none.git"}`}
	requests[api.HooksPath+"/:id"] = []string{"=POST " + hookOf(t, with, secret.URL()).Path + " {}"}
	requests[api.TagKeysPath+"/:namespace"] = []string{"=GET /api/v1/tag-keys/secret"}
	outsider, otherOutsider := issue(t, with.Admin(), "out", api.Admin, "open"), issue(t, without.Admin(), "out", api.Admin, "open")
	signature := regexp.MustCompile(`"sig":"[^"]*"`) // each registry has its own key
	whole := func(res *httptest.ResponseRecorder) string {
		return fmt.Sprint(res.Code, res.Header(), signature.ReplaceAllString(res.Body.String(), ""))
	}
	for _, list := range requests {
		for _, request := range list {
			request, same := strings.CutPrefix(request, "=")
			// The admin asks first, so that the caches hold the secret.
			equal(t, request+": the admin sees no difference", same,
				whole(ask(with, request, "Authorization", "Bearer "+with.Token)) == whole(ask(without, request, "Authorization", "Bearer "+without.Token)))
			equal(t, request, whole(ask(with, request)), whole(ask(without, request)))
			if !strings.Contains(request, "/whoami") && !strings.Contains(request, "/v2/token") && request != "GET /api/v1/repos" { // these describe the token, or the time
				equal(t, request+" with another namespace's token", whole(ask(with, request, "Authorization", "Bearer "+outsider.Token)),
					whole(ask(without, request, "Authorization", "Bearer "+otherOutsider.Token)))
			}
			if request != "GET /healthz" {
				equal(t, request+" with a bad token", ask(with, request, "Authorization", "Bearer "+without.Token).Code, http.StatusUnauthorized)
			}
		}
	}
	equal(t, "the outsider's closure", len(must(with.Anonymous().Versions(t.Context(), []string{"open/door"})).Skills), 1)
	equal(t, "the admin's closure", len(must(with.Admin().Versions(t.Context(), []string{"open/door"})).Skills), 3)
}

func TestChangedBytesReachTheClientAsTheyAre(t *testing.T) {
	registrytest.NeedsEmbedded(t)
	t.Parallel()
	r, repo := registrytest.StartWith(t, registry.Config{Log: slog.New(slog.DiscardHandler)}), kit(t)
	noise := make([]byte, 1500_000) // too large to be cached
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	repo.Write("ledger/data.bin", string(noise))
	repo.Release("v1.1.0")
	r.Publish(repo.URL(), "oak")
	for _, name := range []string{"oak/memo", "oak/ledger"} {
		ref, layer := refOf(t, r, name, ""), must(r.Admin().Info(t.Context(), name, "")).Content
		for _, folder := range []string{"zstd", "sha256"} {
			must(download(t, r, folder == "zstd", ref, ref))
			path := filepath.Join(r.Dir, "blobs", folder, layer.Hex())
			data := must(os.ReadFile(path))
			data[len(data)/2] ^= 1
			equal(t, "change", os.WriteFile(path, data, 0o600), nil)
			equal(t, "time", os.Chtimes(path, time.Time{}, time.Now().Add(time.Second)), nil)
			_, err := download(t, r, folder == "zstd", ref)
			equal(t, fmt.Sprint(name, " ", folder, ": ", err), fault.KindOf(err), fault.Refused)
			equal(t, "removal", os.Remove(path), nil)
			_, err = download(t, r, true, ref)
			equal(t, "served without "+folder, err == nil, folder == "zstd")
		}
	}
}

func TestDataFolder(t *testing.T) {
	registrytest.NeedsEmbedded(t)
	t.Parallel()
	r := registrytest.StartWith(t, registry.Config{Dir: filepath.Join(t.TempDir(), "my data?#%")})
	r.Publish(kit(t).URL(), "oak")
	for _, name := range []string{"signing.key", "admin.token", "registry.db", "registry.db-wal"} {
		equal(t, name, must(os.Stat(filepath.Join(r.Dir, name))).Mode(), 0o600)
	}
	config := registry.Config{Dir: r.Dir}
	_, err := registry.Open(t.Context(), config)
	contains(t, err, "another registry is running")
	r.Stop()

	equal(t, "removal", os.RemoveAll(filepath.Join(r.Dir, "search")), nil)
	r = registrytest.StartWith(t, config)
	eventually(t, "search is rebuilt", func() bool { return must(r.Admin().Search(t.Context(), "reconcile", "", 5)).Total == 1 })
	r.Stop()

	key := filepath.Join(r.Dir, registry.SigningKeyFile)
	equal(t, "removal", os.Remove(key), nil)
	_, err = registry.Open(t.Context(), config)
	contains(t, err, "signing.key is missing")
	equal(t, "new key", os.WriteFile(key, must(trust.GenerateKey()), 0o600), nil)
	_, err = registry.Open(t.Context(), config)
	contains(t, err, "belongs to the signing key "+r.Key.Fingerprint())
	equal(t, "public key", must(os.ReadFile(filepath.Join(r.Dir, registry.PublicKeyFile))), r.Key.PEM())
}

func TestRequests(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	repo.Release("v1.1.0+b7")
	repo.Release("v2.0.0-rc.1")
	r.Publish(repo.URL(), "oak")
	info := must(r.Admin().Info(t.Context(), "oak/memo", ""))
	referrers := "GET /v2/oak/memo/referrers/" + string(info.Digest)
	for request, want := range map[string]string{
		"GET /v2/oak/memo/tags/list":                                                        `200 {"name":"oak/memo","tags":["1.0.0","1.1.0_b7","2.0.0-rc.1","latest"]}`,
		"GET /v2/oak/memo/tags/list?n=1&last=1.0.0":                                         `"tags":["1.1.0_b7"]} </v2/oak/memo/tags/list?n=1&last=1.1.0_b7>; rel="next"`,
		"GET /v2/oak/memo/tags/list?n=0":                                                    `"tags":[]}`,
		"GET /v2/oak/memo/tags/list?n=-1":                                                   "400 ",
		"GET /v2/_catalog?last=oak/ledger":                                                  `200 {"repositories":["oak/memo"]}`,
		"GET /v2/oak/memo/manifests/latest":                                                 `version":"1.1.0+b7"`,
		"GET /v2/oak/memo/manifests/1.1.0_b7":                                               `version":"1.1.0+b7"`,
		"GET /v2/oak/memo/manifests/3.0.0":                                                  `404 {"errors":[{"code":"MANIFEST_UNKNOWN"`,
		"GET /v2/oak/ledger/blobs/" + string(info.Content):                                  `404 {"errors":[{"code":"BLOB_UNKNOWN"`,
		"GET /v2/oak/memo/referrers/nonsense":                                               `400 {"errors":[{"code":"DIGEST_INVALID"`,
		"POST /v2/oak/memo/blobs/uploads/":                                                  "401 ",
		"DELETE /v2/oak/memo/manifests/latest":                                              "405 ",
		referrers + "?artifactType=" + trust.BundleType:                                     `"artifactType":"` + trust.BundleType,
		referrers + "?artifactType=text/plain":                                              `"manifests":[]`,
		"GET /api/v1/skills/OAK/Memo?range=~1.0":                                            `"version":"1.0.0"`,
		"GET /api/v1/skills/oak/memo?range=%5E3":                                            `404 {"error":"no version of oak/memo is in ^3; the latest is 1.1.0+b7"`,
		`POST /api/v1/versions {"names":["oak/mmeo","elm/ledger"]}`:                         `"similar":{"elm/ledger":"oak/ledger","oak/mmeo":"oak/memo"}`,
		`POST /api/v1/hooks/%00%ff {}`:                                                      "401 ",
		`POST /api/v1/versions {"names":`:                                                   "400 ",
		`POST /api/v1/versions {"names":[` + strings.Repeat(`"a",`, api.MaxBatch) + `"a"]}`: "413 ",
	} {
		res := ask(r, request)
		contains(t, fmt.Sprint(res.Code, " ", res.Body, " ", res.Header().Get("Link")), want)
	}

	part := ask(r, "GET /v2/oak/memo/blobs/"+string(info.Content), "Range", "bytes=0-1")
	equal(t, "range", fmt.Sprintf("%d %x", part.Code, part.Body), "206 1f8b")
	var versions api.Versions
	zipped := ask(r, `POST /api/v1/versions {"names":["oak/memo"]}`, "Accept-Encoding", "gzip")
	equal(t, "gzip", json.NewDecoder(must(gzip.NewReader(zipped.Body))).Decode(&versions), nil)
	equal(t, "closure", len(versions.Skills), 2)
}

func TestOCITools(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	repo.Skill("汇总", "数据汇总", "汇总数据。")
	repo.Release("v1.1.0")
	r.Publish(repo.URL(), "财务")
	r.Add(api.AddRepo{URL: repo.URL(), Namespace: "secret"})
	host := strings.TrimPrefix(r.URL, "http://")
	public, private := host+"/"+skill.OCIName("财务/数据汇总"), host+"/secret/memo"
	// tool returns a function that runs a program in a new home, and checks whether it succeeds.
	tool := func(t *testing.T, name string) (home string, run func(succeeds bool, args ...string) string) {
		path, home := testenv.Tool(t, name), t.TempDir()
		return home, func(succeeds bool, args ...string) string {
			t.Helper()
			cmd := exec.CommandContext(t.Context(), path, args...)
			cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TUF_MIRROR=" + r.URL}
			out, err := cmd.CombinedOutput()
			if (err == nil) != succeeds {
				t.Fatalf("%s %v: %v\n%s", name, args, err, out)
			}
			return string(out)
		}
	}
	t.Run("crane", func(t *testing.T) {
		_, crane := tool(t, "crane")
		equal(t, "tags", crane(true, "ls", public), "1.1.0\nlatest\n")
		crane(false, "ls", private)
		crane(true, "auth", "login", host, "-u", "admin", "-p", r.Token)
		equal(t, "tags", crane(true, "ls", private), "1.0.0\n1.1.0\nlatest\n")
		contains(t, crane(true, "config", private), `"dependencies":{"secret/ledger":"^1"}`)
	})
	t.Run("oras", func(t *testing.T) {
		home, oras := tool(t, "oras")
		contains(t, oras(true, "discover", "--plain-http", public+":1.1.0"), trust.BundleType)
		oras(false, "pull", "--plain-http", private+":1.0.0")
		oras(true, "pull", "--plain-http", "-u", "admin", "-p", r.Token, private+":1.0.0")
		want := must(r.Admin().Info(t.Context(), "secret/memo", "1.0.0")).Content
		equal(t, "layer", artifact.DigestOf(must(os.ReadFile(filepath.Join(home, "memo.tar.gz")))), want)
		oras(true, "copy", "--recursive", "--from-plain-http", "--to-oci-layout", public+":1.1.0", "layout")
	})
	t.Run("cosign", func(t *testing.T) {
		_, cosign := tool(t, "cosign")
		verify := func(succeeds bool, dir string, args ...string) string {
			return cosign(succeeds, append([]string{"verify", "--insecure-ignore-tlog", "--key", filepath.Join(dir, registry.PublicKeyFile)}, args...)...)
		}
		contains(t, verify(true, r.Dir, public+":1.1.0"), string(refOf(t, r, "财务/数据汇总", "").Digest))
		verify(true, r.Dir, "--registry-username", "admin", "--registry-password", r.Token, private+":1.0.0")
		verify(false, registrytest.Start(t).Dir, public+":1.1.0")
	})
}

type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(p []byte) (int, error) { return io.Discard.Write(p) }
func (discard) WriteHeader(status int) {
	if status != http.StatusOK {
		panic(status)
	}
}

// BenchmarkWarm times the handlers alone, without a network, over 181 skills.
func BenchmarkWarm(b *testing.B) {
	r := registrytest.Start(b)
	var names api.VersionsRequest
	var refs api.ArtifactsRequest
	for _, p := range r.Add(api.AddRepo{URL: gittest.Corpus(b, "wshobson--agents").URL(), Namespace: "oak", Public: new(true), Snapshots: new(true)}).Published {
		names.Names = append(names.Names, p.Name)
	}
	for _, sk := range must(r.Admin().Versions(b.Context(), names.Names)).Skills {
		refs.Artifacts = append(refs.Artifacts, api.Ref{Name: sk.Name, Digest: sk.Digests.At(0)})
	}
	info := must(r.Admin().Info(b.Context(), names.Names[0], ""))
	must(r.Admin().Search(b.Context(), "", "", 1)) // lets the search index settle
	for _, c := range []struct {
		name, method, path string
		body               []byte
	}{
		{"versions", "POST", api.VersionsPath, must(json.Marshal(names))},
		{"artifacts", "POST", api.ArtifactsPath, must(json.Marshal(refs))},
		{"manifest", "GET", "/v2/" + info.Name + "/manifests/" + info.Version, nil},
		{"blob", "GET", "/v2/" + info.Name + "/blobs/" + string(info.Content), nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			req := httptest.NewRequest(c.method, c.path, nil)
			for b.Loop() {
				req.Body = io.NopCloser(bytes.NewReader(c.body))
				r.Handler.ServeHTTP(discard{http.Header{}}, req)
			}
		})
	}
}
