package registry_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/registry/export"
	"github.com/skillpkg/skillpkg/registry/registrytest"
	"github.com/skillpkg/skillpkg/web"
)

// The outcomes of a row are for these callers, in order:
//
//	anonymous, another namespace's admin, expired, revoked, then read, publish
//	and admin in the namespace "secret", and the registry's admin.
//
// Each is a status, with + if the answer shows something of that private
// namespace. A 4xx that is no 401 or 403 is how a write with a dummy body ends once it is let in.
const (
	forAll       = "200 200 200 200 200 200 200 200"
	forAnyToken  = "200 200 401 401 200 200 200 200"
	apiFiltered  = "200 200 401 401 200+ 200+ 200+ 200+"
	apiRead      = "404 404 401 401 200+ 200+ 200+ 200+"
	apiPublish   = "401 403 401 401 403 200+ 200+ 200+"
	apiAdmin     = "401 403 401 401 403 403 200+ 200+"
	ociRead      = "401 404 401 401 200 200 200 200"
	ociReadNamed = "401 404 401 401 200+ 200+ 200+ 200+"
	pageFiltered = "200 200 200 200 200+ 200+ 200+ 200+" // a token that has ended signs its holder out
	onlyPublic   = "404 404 404 404 404 404 404 404"
	pageRead     = "404 404 404 404 200+ 200+ 200+ 200+"
)

// A request may hold {digest} and {layer}, of secret/memo, and {repo}. GET stands for HEAD too.
var accessTable = []struct{ route, request, outcomes string }{
	{"GET /healthz", "GET /healthz", forAll},
	{"GET /readyz", "GET /readyz", forAll},
	{"GET /metrics", "GET /metrics", "401 403 401 401 403 403 403 200"},
	{"GET /api/v1/openapi.json", "GET /api/v1/openapi.json", "200+ 200+ 401 401 200+ 200+ 200+ 200+"}, // it has the word, for webhooks
	{"GET /api/v1/registry", "GET /api/v1/registry", forAnyToken},
	{"POST /api/v1/versions", `POST /api/v1/versions {"names":["secret/memo"]}`, apiFiltered},
	{"POST /api/v1/artifacts", `POST /api/v1/artifacts {"artifacts":[{"name":"secret/memo","digest":"{digest}"}]}`, apiFiltered},
	{"POST /api/v1/artifacts", `POST /api/v1/artifacts {"artifacts":[{"name":"open/door","digest":"{digest}"}]}`, forAnyToken},
	{"POST /api/v1/notices", `POST /api/v1/notices {"namespaces":["secret"]}`, apiFiltered},
	{"POST /api/v1/status", `POST /api/v1/status {"name":"secret/memo","version":"1.0.0","action":"yank","undo":true}`, apiPublish},
	{"POST /api/v1/status", `POST /api/v1/status {"name":"open/door","version":"1.0.0","action":"yank","undo":true}`, "401 403 401 401 403 403 403 200"},
	{"GET /api/v1/search", "GET /api/v1/search", apiFiltered},
	{"GET /api/v1/skills/:namespace/:name", "GET /api/v1/skills/secret/memo", apiRead},
	{"GET /api/v1/repos", "GET /api/v1/repos", "401 200 401 401 403 200+ 200+ 200+"},
	{"POST /api/v1/repos", `POST /api/v1/repos {"url":"{repo}","namespace":"secret"}`, "401 403 401 401 403 403 403 200+"},
	{"POST /api/v1/sync", `POST /api/v1/sync {"namespace":"secret"}`, apiPublish},
	{"POST /api/v1/sync", "POST /api/v1/sync {}", "401 403 401 401 403 403 403 200+"},
	{"PUT /api/v1/channels", `PUT /api/v1/channels {"skill":"secret/memo","name":"stable","version":"1.0.0"}`, apiPublish},
	{"POST /api/v1/repos/remove", `POST /api/v1/repos/remove {"url":"https://git.example/none","namespace":"secret"}`, "401 403 401 401 403 403 403 404"},
	{"POST /api/v1/repos/webhook", `POST /api/v1/repos/webhook {"url":"{repo}","namespace":"secret"}`, apiAdmin},
	{"POST /api/v1/repos/status", `POST /api/v1/repos/status {"url":"{repo}"}`, apiFiltered},
	{"POST /api/v1/hooks/:id", "POST /api/v1/hooks/00 {}", "401 401 401 401 401 401 401 401"}, // no token stands in for its secret
	{"GET /api/v1/tag-keys/:namespace", "GET /api/v1/tag-keys/secret", "401 403 401 401 403 200 200 200"},
	{"PUT /api/v1/tag-keys/:namespace", `PUT /api/v1/tag-keys/secret {"keys":[]}`, "401 403 401 401 403 403 200 200"},

	{"GET /api/v1/whoami", "GET /api/v1/whoami", "401 200 401 401 200+ 200+ 200+ 200"},
	{"GET /api/v1/tokens", "GET /api/v1/tokens", "401 200 401 401 403 403 200+ 200+"},
	{"POST /api/v1/tokens", `POST /api/v1/tokens {"name":"twin","role":"admin","namespaces":["secret"]}`, apiAdmin},
	{"POST /api/v1/tokens", `POST /api/v1/tokens {"name":"wide","role":"read","namespaces":["*"]}`, "401 403 401 401 403 403 403 200"},
	{"DELETE /api/v1/tokens/:token", "DELETE /api/v1/tokens/twin", "401 404 401 401 403 403 409 409"},
	{"DELETE /api/v1/tokens/:token", "DELETE /api/v1/tokens/wide", "401 404 401 401 403 403 404 200"},
	{"GET /api/v1/namespaces", "GET /api/v1/namespaces", apiFiltered},
	{"POST /api/v1/namespaces", `POST /api/v1/namespaces {"name":"secret"}`, "401 403 401 401 403 403 409 409"},
	{"PATCH /api/v1/namespaces/:namespace", `PATCH /api/v1/namespaces/secret {"public":false}`, apiAdmin},
	{"GET /api/v1/log", "GET /api/v1/log", "401 200 401 401 403 403 200+ 200+"},
	{"GET /api/v1/log", "GET /api/v1/log?namespace=secret", apiAdmin},

	{"GET /v2", "GET /v2", "401 200 401 401 200 200 200 200"},
	{"GET /v2/", "GET /v2/", "401 200 401 401 200 200 200 200"},
	{"GET /v2/token", "GET /v2/token?scope=repository:secret/memo:pull", forAnyToken},
	{"POST /v2/token", "POST /v2/token grant_type=password", forAnyToken},
	{"GET /v2/_catalog", "GET /v2/_catalog", apiFiltered},
	{"GET /v2/:namespace/:name/tags/list", "GET /v2/secret/memo/tags/list", ociReadNamed},
	{"GET /v2/:namespace/:name/manifests/:reference", "GET /v2/secret/memo/manifests/{digest}", ociRead},
	{"GET /v2/:namespace/:name/manifests/:reference", "GET /v2/open/door/manifests/{digest}", "404 404 401 401 404 404 404 404"},
	{"GET /v2/:namespace/:name/blobs/:digest", "GET /v2/secret/memo/blobs/{layer}", ociRead},
	{"GET /v2/:namespace/:name/blobs/:digest", "GET /v2/open/door/blobs/{layer}", "404 404 401 401 404 404 404 404"},
	{"GET /v2/:namespace/:name/referrers/:digest", "GET /v2/secret/memo/referrers/{digest}", ociRead},
	{"POST /v2/:namespace/:name/blobs/uploads/", "POST /v2/secret/memo/blobs/uploads/", "401 404 401 401 403 202 202 202"},
	{"POST /v2/:namespace/:name/blobs/uploads/", "POST /v2/open/door/blobs/uploads/", "401 403 401 401 403 403 403 202"},
	{"PATCH /v2/:namespace/:name/blobs/uploads/:id", "PATCH /v2/secret/memo/blobs/uploads/x", "401 404 401 401 403 404 404 404"},
	{"PUT /v2/:namespace/:name/blobs/uploads/:id", "PUT /v2/secret/memo/blobs/uploads/x", "401 404 401 401 403 400 400 400"},
	{"PUT /v2/:namespace/:name/manifests/:reference", "PUT /v2/secret/memo/manifests/{digest} {}", "401 404 401 401 403 400 400 400"},

	{export.IndexPath, "GET /secret/.well-known/agent-skills/index.json", onlyPublic},
	{export.SkillPath, "GET /secret/.well-known/agent-skills/memo@1.0.0.zip", onlyPublic},
	{export.MarketplacePath, "GET /secret/marketplace.json", onlyPublic},
	{export.PluginPath, "GET /secret/.claude-plugin/memo@1.0.0.zip", onlyPublic},

	{"/", "GET /secret/memo", "404 404 404 404 404 404 404 404"},
	{"GET /{$}", "GET /", pageFiltered},
	{"GET /search", "GET /search?q=memo", pageFiltered},
	{"GET /feed.atom", "GET /feed.atom", pageFiltered},
	{"GET /skills", "GET /skills", pageFiltered},
	{"GET /skills/{$}", "GET /skills/", pageFiltered},
	{"GET /skills/{namespace}", "GET /skills/secret", pageRead},
	{"GET /skills/{namespace}/{$}", "GET /skills/secret/", pageRead},
	{"GET /skills/{namespace}/{name}", "GET /skills/secret/memo", pageRead},
	{"GET /skills/{namespace}/{name}/{rest...}", "GET /skills/secret/memo/versions", pageRead},
	{"GET /skills/{namespace}/{name}/{rest...}", "GET /skills/secret/memo/files/SKILL.md", pageRead},
	{"GET /skills/{namespace}/{name}/badge.svg", "GET /skills/secret/memo/badge.svg", "404 404 404 404 200 200 200 200"},
	{"GET /signin", "GET /signin", forAll},
	{"POST /signin", "POST /signin token={token}", "403 303 403 403 303 303 303 303"},
	{"POST /signout", "POST /signout", "303 303 303 303 303 303 303 303"},
	{"GET /assets/{file}", "GET /assets/none.css", "404 404 404 404 404 404 404 404"},
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	r, secret, open := registrytest.Start(t), kit(t), gittest.New(t)
	expired := must(r.Admin().CreateToken(t.Context(), api.NewToken{Name: "old", Grant: grant(api.Admin, "*"), ExpiresIn: 1}))
	revoked := issue(t, r.Admin(), "gone", api.Admin, "*")
	must(r.Admin().RevokeToken(t.Context(), "gone"))
	open.Skill("door", "door", "Write a memo.")
	open.Release("v1.0.0")
	r.Add(api.AddRepo{URL: secret.URL(), Namespace: "secret"})
	r.Publish(open.URL(), "open")
	info := must(r.Admin().Info(t.Context(), "secret/memo", ""))
	eventually(t, "search has all", func() bool { return must(r.Admin().Search(t.Context(), "", "", 5)).Total == 3 })
	tokens := []string{
		"", issue(t, r.Admin(), "other", api.Admin, "other").Token, expired.Secret, revoked.Token,
		issue(t, r.Admin(), "reader", api.Read, "secret").Token, issue(t, r.Admin(), "publisher", api.Publish, "secret").Token,
		issue(t, r.Admin(), "keeper", api.Admin, "secret").Token, r.Token,
	}
	const outsiders = 4
	time.Sleep(time.Until(expired.Expires))

	send := func(request, token string) *httptest.ResponseRecorder {
		request = strings.NewReplacer("{digest}", string(info.Digest), "{layer}", string(info.Content), "{repo}", secret.URL(), "{token}", token).Replace(request)
		headers := []string{"Content-Type", "application/x-www-form-urlencoded"}
		if token != "" {
			headers = append(headers, "Authorization", "Bearer "+token)
		}
		return ask(r, request, headers...)
	}
	routes := append(web.Patterns(), export.IndexPath, export.SkillPath, export.MarketplacePath, export.PluginPath)
	for _, route := range r.Handler.(*gin.Engine).Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	covered := map[string]bool{}
	for _, row := range accessTable {
		equal(t, row.route+" is a route", slices.Contains(routes, row.route), true)
		head := strings.Replace(row.route, "GET ", "HEAD ", 1)
		covered[row.route], covered[head] = true, true
		var outcomes []string
		for i, token := range tokens {
			res := send(row.request, token)
			outcome := fmt.Sprint(res.Code)
			if res.Code == http.StatusOK && strings.Contains(res.Body.String(), "secret") {
				outcome += "+"
			}
			outcomes = append(outcomes, outcome)
			if head != row.route && slices.Contains(routes, head) {
				equal(t, head, send("HEAD"+strings.TrimPrefix(row.request, "GET"), token).Code, res.Code)
			}
			if i < outsiders && res.Code != http.StatusOK && strings.Contains(row.request, "secret") {
				missing := send(strings.ReplaceAll(row.request, "secret", "absent"), token)
				equal(t, row.request+": private looks like missing", strings.ReplaceAll(fmt.Sprint(res.Code, res.Header(), res.Body), "secret", "absent"),
					fmt.Sprint(missing.Code, missing.Header(), missing.Body))
			}
		}
		if got := strings.Join(outcomes, " "); got != row.outcomes {
			t.Errorf("%s:\n got %s\nwant %s", row.request, got, row.outcomes)
		}
	}
	for _, route := range routes {
		if !covered[route] {
			t.Errorf("route %s has no row in accessTable", route)
		}
	}
}
