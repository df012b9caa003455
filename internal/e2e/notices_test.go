package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/client/notice"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/trust"
)

func revokeVictim(t *testing.T, r *rig.Registry) {
	t.Helper()
	admin := &remote.Client{URL: r.URL, Token: r.Token}
	_, err := admin.SetStatus(t.Context(), api.StatusChange{Name: victim, Version: victimVersion, Action: api.Revoke, Reason: "leaks"})
	check(t, err)
}

// ageNotices makes the cache's lists older by d.
func (u *user) ageNotices(d time.Duration) {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.cache(), "notices", "[0-9a-f]*"))
	check(u.t, err)
	for _, path := range paths {
		var record notice.Record
		data, err := os.ReadFile(path)
		check(u.t, err)
		check(u.t, json.Unmarshal(data, &record))
		record.Due = record.Due.Add(-d)
		data, err = json.Marshal(record)
		check(u.t, err)
		check(u.t, os.WriteFile(path, data, 0o600))
	}
}

func TestWhenListsAreRefreshed(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, "text", "finance")
	p := newProxy(t, registry)
	u := newUser(t, p.URL)
	var routes map[string]http.HandlerFunc
	takes := func(want int32, warning string, args ...string) {
		t.Helper()
		p.answer(routes)
		_, stderr := u.run(0, args...)
		if got := p.requests.Load(); got != want || strings.Contains(stderr, "warning") != (warning != "") || !strings.Contains(stderr, warning) {
			t.Fatalf("skillpkg %v made %d requests, want %d and the warning %q:\n%s", args, got, want, warning, stderr)
		}
	}
	takes(2, "", "install", victimSpec)
	takes(1, "", "verify")
	u.cloneAfresh()
	takes(1, "", "install")
	u.forget()
	takes(2, "", "install")

	before, err := rig.Snapshot(u.project)
	check(t, err)
	u.ageNotices(50 * time.Minute)
	takes(0, "", "install")
	u.ageNotices(11 * time.Minute)
	takes(0, "", "install", "--offline")
	takes(0, "", "verify", "--offline")
	takes(1, "", "install")
	takes(0, "", "install")
	after, err := rig.Snapshot(u.project)
	check(t, err)
	if diff := before.Diff(after); diff != "" {
		t.Errorf("an install with nothing to do wrote to the project:\n%s", diff)
	}

	routes = map[string]http.HandlerFunc{api.NoticesPath: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}
	u.ageNotices(time.Hour)
	takes(1, "timed out after 2s", "install")
	takes(0, "", "install")

	routes = nil
	takes(1, "", "vendor")
	u.ageNotices(time.Hour)
	u.cloneAfresh()
	takes(0, "", "install")

	check(t, os.RemoveAll(filepath.Join(u.project, "skillpkg-vendor")))
	revokeVictim(t, registry)
	u.fails(3, "revoked: leaks", "install")
}

func TestNoAnswerUnrevokes(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, "text", "finance")
	p := newProxy(t, registry)
	u := newUser(t, p.URL)
	u.run(0, "install", victimSpec)
	earlier, err := p.upstream.Notices(t.Context(), []string{"finance"})
	check(t, err)
	revokeVictim(t, registry)
	u.cloneAfresh()
	u.fails(3, "revoked: leaks", "install")

	key, err := trust.GenerateKey()
	check(t, err)
	stranger, err := trust.LoadSigner(key, nil)
	check(t, err)
	forged, err := trust.Revocations{Namespace: "finance"}.Sign([]*trust.Signer{stranger})
	check(t, err)
	for _, answer := range []api.NoticesByNamespace{earlier, {}, {"finance": {Revocations: forged}}} {
		p.answer(map[string]http.HandlerFunc{api.NoticesPath: func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(answer) }})
		u.fails(3, "revoked: leaks", "install")
		u.fails(3, "revoked: leaks", "install", "--offline")
	}

	// Another registry, with the same names and the same cache, neither suffers from the list nor replaces it.
	other := &user{t: t, home: u.home, project: t.TempDir(), env: u.env}
	other.run(0, "init", "--registry", startRegistry(t, "text", "finance").URL, "--agent", "claude-code")
	other.run(0, "install", victim+"@"+victimVersion)
	u.fails(3, "revoked: leaks", "install", "--offline")
}
