package registry_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func grant(role api.Role, namespaces ...string) api.Grant {
	return api.Grant{Role: role, Namespaces: namespaces}
}

// issue returns a client with a new token.
func issue(t *testing.T, by *remote.Client, name string, role api.Role, namespaces ...string) *remote.Client {
	t.Helper()
	return &remote.Client{URL: by.URL, Token: must(by.CreateToken(t.Context(), api.NewToken{Name: name, Grant: grant(role, namespaces...)})).Secret}
}

func TestNoTokenMakesAGreaterOne(t *testing.T) {
	t.Parallel()
	r, ctx := registrytest.Start(t), t.Context()
	parent := must(r.Admin().CreateToken(ctx, api.NewToken{Name: "lead", Grant: grant(api.Admin, "Oak", "elm", "oak"), ExpiresIn: 3600}))
	equal(t, "its one spelling", parent.String(), "admin in elm, oak")
	lead := &remote.Client{URL: r.URL, Token: parent.Secret}
	for _, c := range []struct {
		api.NewToken
		want fault.Kind
	}{
		{api.NewToken{Name: "a", Grant: grant(api.Read, "oak", "ash")}, fault.Forbidden},
		{api.NewToken{Name: "a", Grant: grant(api.Read, "*")}, fault.Forbidden},
		{api.NewToken{Name: "a", Grant: grant(api.Read, "oak"), ExpiresIn: 7200}, fault.Forbidden},
		{api.NewToken{Name: "a", Grant: grant(api.Read, "oak"), ExpiresIn: 1 << 62}, fault.Invalid},
		{api.NewToken{Name: "a", Grant: grant(api.Read, "oak *")}, fault.Invalid},
		{api.NewToken{Name: "a", Grant: grant(api.Read)}, fault.Invalid},
		{api.NewToken{Name: "a", Grant: grant("owner", "oak")}, fault.Invalid},
		{api.NewToken{Name: "admin.token", Grant: grant(api.Read, "oak")}, fault.Invalid},
		{api.NewToken{Name: "a\nb", Grant: grant(api.Read, "oak")}, fault.Invalid},
	} {
		_, err := lead.CreateToken(ctx, c.NewToken)
		equal(t, fmt.Sprint(c.Name, c.Namespaces, c.ExpiresIn, err), fault.KindOf(err), c.want)
	}
	child := issue(t, lead, "child", api.Admin, "oak")
	equal(t, "the child's end", must(child.WhoAmI(ctx)).Expires, parent.Expires)
	_, err := child.RevokeToken(ctx, parent.ID)
	equal(t, "revoking a greater one", fault.KindOf(err), fault.NotFound)
	equal(t, "what the child lists", len(must(child.Tokens(ctx))), 1)

	reader := issue(t, child, "reader", api.Read, "oak")
	must(reader.RevokeToken(ctx, "reader"))
	r.Stop()
	for _, file := range must(filepath.Glob(filepath.Join(r.Dir, "registry.db*"))) {
		equal(t, file+" holds a secret", strings.Contains(string(must(os.ReadFile(file))), parent.Secret), false)
	}
	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
	lead.URL, reader.URL = r.URL, r.URL
	equal(t, "after a restart", must(lead.WhoAmI(ctx)), parent.Token)
	_, err = reader.WhoAmI(ctx)
	equal(t, "revoked, after a restart", fault.KindOf(err), fault.Unauthorized)
}

func TestAuditLog(t *testing.T) {
	t.Parallel()
	r, repo, ctx := registrytest.Start(t), kit(t), t.Context()
	must(r.Admin().CreateNamespace(ctx, "oak", true))
	_, err := r.Admin().AddRepo(ctx, api.AddRepo{URL: t.TempDir(), Namespace: "oak"})
	equal(t, "adding what is no repository fails", err != nil, true)
	address := must(url.Parse(repo.Serve(t, "hunter2").Remote))
	address.User = url.UserPassword("bot", "hunter2")
	equal(t, "public, as it was made", r.Add(api.AddRepo{URL: address.String(), Namespace: "oak"}).Public, true)
	r.Sync() // nothing new, so no entry
	ci := issue(t, r.Admin(), "ci", api.Publish, "oak")
	equal(t, "yank", ci.Call(ctx, "POST", api.StatusPath, api.StatusChange{Name: "oak/memo", Version: "1.0.0", Action: api.Yank, Reason: "wrong"}, nil), nil)
	must(r.Admin().ChangeNamespace(ctx, "oak", api.NamespaceChange{Public: new(false)}))
	must(r.Admin().RevokeToken(ctx, "ci"))
	r.Stop()
	_, _, err = registry.RotateKey(ctx, registrytest.Config(t, r.Dir))
	equal(t, "rotation", err, nil)
	_, _, err = registry.RetireKey(ctx, registrytest.Config(t, r.Dir))
	equal(t, "retirement", err, nil)
	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})

	// read follows the pages to their end.
	read := func(q api.LogQuery) string {
		var lines []string
		for q.Limit = 2; ; {
			page := must(r.Admin().AuditLog(ctx, q))
			equal(t, "the log shows credentials", strings.Contains(fmt.Sprint(page), "hunter2"), false)
			for _, e := range page.Entries {
				lines = append(lines, e.Actor+" "+e.Action)
			}
			if q.Before = page.Next; page.Next == 0 {
				return strings.Join(lines, ", ")
			}
		}
	}
	inOak := "admin.token token.revoke, admin.token namespace.set, ci version.yank, admin.token token.create, " +
		"registry repo.sync, admin.token repo.add, admin.token namespace.create"
	for q, want := range map[api.LogQuery]string{
		{}:                                 "registry key.retire, registry key.rotate, " + inOak,
		{Namespace: "OAK"}:                 inOak,
		{Actor: "ci"}:                      "ci version.yank",
		{Subject: "oak/memo"}:              "ci version.yank",
		{Subject: "oak/mem"}:               "",
		{Action: "token"}:                  "admin.token token.revoke, admin.token token.create",
		{Action: "repo.add"}:               "admin.token repo.add",
		{Since: time.Now().Add(time.Hour)}: "",
	} {
		equal(t, fmt.Sprint(q), read(q), want)
	}
}

func TestTokensHoldOnEveryReplica(t *testing.T) {
	t.Parallel()
	shared := registrytest.NewShared(t)
	a, b := startReplica(t, shared), startReplica(t, shared)
	a.Add(api.AddRepo{URL: kit(t).URL(), Namespace: "oak"})
	for _, request := range []string{"GET /api/v1/skills/oak/memo", "GET /v2/oak/memo/manifests/1.0.0", "GET /skills/oak/memo"} {
		bearer := "Bearer " + issue(t, a.Admin(), "reader", api.Read, "oak").Token
		equal(t, request+" with a new token", ask(b, request, "Authorization", bearer).Code, 200)
		must(a.Admin().RevokeToken(t.Context(), "reader"))
		eventually(t, request+" is refused", func() bool { return ask(b, request, "Authorization", bearer).Code/100 == 4 })
	}
}
