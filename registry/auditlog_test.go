package registry_test

import (
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
	"github.com/skillpkg/skillpkg/registry/store"
)

// An entry that cannot be written stands for a kill just before it.
func TestNoChangeWithoutItsEntry(t *testing.T) {
	t.Parallel()
	registrytest.NeedsEmbedded(t)
	r, repo, heir := registrytest.StartWith(t, registry.Config{Log: slog.New(slog.DiscardHandler)}), kit(t), kit(t)
	db := must(sql.Open("sqlite", filepath.Join(r.Dir, store.DatabaseFile)+"?_pragma=busy_timeout(30000)"))
	defer db.Close()
	// change makes a request twice. It must add to rows only when its entry can be written.
	change := func(action, request, rows string) {
		t.Helper()
		counts := func() (n [2]int) {
			equal(t, action, db.QueryRow(`SELECT (SELECT COUNT(*) FROM `+rows+`), (SELECT COUNT(*) FROM audit_log WHERE action = $1)`, action).Scan(&n[0], &n[1]), nil)
			return n
		}
		before := counts()
		must(db.Exec(`CREATE TRIGGER fail BEFORE INSERT ON audit_log WHEN new.action = '` + action + `' BEGIN SELECT RAISE(ABORT, 'no entry'); END`))
		ask(r, request, "Authorization", "Bearer "+r.Token)
		equal(t, action+": rows and entries after a failure", counts(), before)
		must(db.Exec(`DROP TRIGGER fail`))
		answer, after := ask(r, request, "Authorization", "Bearer "+r.Token), counts()
		if after[0] <= before[0] || after[1] != before[1]+1 {
			t.Errorf("%s: rows and entries went from %v to %v, with the answer %s", action, before, after, answer.Body)
		}
	}
	about := func(path, url, more string) string {
		return fmt.Sprintf(`POST %s {"namespace":"oak","url":%q%s}`, path, url, more)
	}
	status := func(action api.Action, more string) string {
		return fmt.Sprintf(`POST %s {"name":"oak/memo","version":"1.0.0","action":%q,%s}`, api.StatusPath, action, more)
	}
	change("namespace.create", `POST /api/v1/namespaces {"name":"oak"}`, "namespaces")
	change("namespace.set", `PATCH /api/v1/namespaces/oak {"public":true}`, "namespaces WHERE public")
	change("namespace.require", `PUT /api/v1/tag-keys/elm {"keys":[]}`, "namespaces")
	change("token.create", `POST /api/v1/tokens {"name":"ci","role":"read","namespaces":["oak"]}`, "tokens")
	change("token.revoke", `DELETE /api/v1/tokens/ci`, "tokens WHERE revoked")
	change("repo.add", about(api.ReposPath, repo.URL(), ""), "repos")
	change("repo.set", about(api.ReposPath, repo.URL(), `,"tagPrefix":"v"`), "repos WHERE tag_prefix <> ''")
	repo.Skill("memo", "memo", "Write a short memo.")
	repo.Release("v1.1.0")
	change("repo.sync", `POST /api/v1/sync {}`, "releases")
	change("webhook.set", about(api.WebhookPath, repo.URL(), ""), "repos WHERE webhook_secret <> ''")
	change("channel.set", `PUT /api/v1/channels {"skill":"oak/memo","name":"stable","version":"1.1.0"}`, "channels")
	change("version.yank", status(api.Yank, `"reason":"wrong"`), "statuses WHERE yanked <> ''")
	change("version.unyank", status(api.Yank, `"undo":true`), "statuses WHERE yanked = ''")
	change("version.deprecate", status(api.Deprecate, `"reason":"old"`), "statuses WHERE deprecated <> ''")
	change("version.revoke", status(api.Revoke, `"reason":"leaks"`), "statuses WHERE revoked <> ''")
	change("repo.remove", about(api.RemoveRepoPath, repo.URL(), ""), "repos WHERE removed")
	change("repo.replace", about(api.ReposPath, heir.URL(), fmt.Sprintf(`,"replaces":%q`, repo.URL())), "skills s JOIN repos r ON r.id = s.repo WHERE NOT r.removed")
}
