package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/export"
)

func (t *tour) allRoutes() error { return t.routes(t.names()) }

// routes asks for each route and page that reads. The first of names is the skill to look at.
func (t *tour) routes(names []string) error {
	first := names[0]
	namespace, _ := skill.Split(first)
	info, err := t.client().Info(t.ctx, first, "")
	if err != nil {
		return err
	}
	versions, err := json.Marshal(map[string][]string{"names": names})
	if err != nil {
		return err
	}
	ask := func(step, method, path, body string) {
		t.serve(step, t.process(), func() error { return fetch(t.ctx, method, t.URL+path, t.Token, body) })
	}
	ask("POST versions, of all", http.MethodPost, api.VersionsPath, string(versions))
	ask("POST artifacts, of one", http.MethodPost, api.ArtifactsPath, fmt.Sprintf(`{"artifacts":[{"name":%q,"digest":%q}],"compressed":true}`, first, info.Digest))
	ask("POST notices", http.MethodPost, api.NoticesPath, fmt.Sprintf(`{"namespaces":[%q]}`, namespace))
	ask("POST sync, nothing new", http.MethodPost, "/api/v1/sync", "{}")
	fill := strings.NewReplacer("NAME", first, "NS", namespace, "DIGEST", string(info.Digest), "LAYER", string(info.Content))
	for path := range strings.FieldsSeq(`/api/v1/search?q=ledger /api/v1/skills/NAME /api/v1/repos /api/v1/namespaces /api/v1/log /metrics
		/api/v1/registry /api/v1/whoami /api/v1/tokens /api/v1/openapi.json /healthz /readyz
		/v2/_catalog /v2/NAME/tags/list /v2/NAME/manifests/latest /v2/NAME/blobs/LAYER /v2/NAME/referrers/DIGEST
		/ /search /search?q=ledger /signin /feed.atom /skills /skills/NS /skills/NAME /skills/NAME/raw /skills/NAME/files /skills/NAME/plain/SKILL.md
		/skills/NAME/versions /skills/NAME/diff /skills/NAME/dependencies /skills/NAME/dependents /skills/NAME/security /skills/NAME/badge.svg`) {
		ask("GET "+path, http.MethodGet, fill.Replace(path), "")
	}
	for _, route := range []string{export.IndexPath, export.MarketplacePath} {
		ask("GET "+route, http.MethodGet, strings.ReplaceAll(route, "{namespace}", namespace), "")
	}
	return nil
}
