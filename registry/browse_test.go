package registry_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/registrytest"
	"github.com/skillpkg/skillpkg/registry/store"
)

// replica opens the registry's database a second time, as another process would.
func replica(t *testing.T, r *registrytest.Registry) (s *store.Store, outsider, admin access.Caller) {
	s = r.OpenStore()
	t.Cleanup(func() { must(0, s.Close()) })
	guard := access.NewGuard(s, r.Token)
	return s, must(guard.Identify("")), must(guard.Identify(r.Token))
}

func TestBrowsing(t *testing.T) {
	ctx, r, repo := t.Context(), registrytest.Start(t), kit(t)
	r.Publish(repo.URL(), "oak")
	private := kit(t)
	private.Write("memo/skill.toml", "[dependencies]\n\"oak/ledger\" = \"^1\"\n")
	private.Release("v2.0.0")
	r.Add(api.AddRepo{URL: private.URL(), Namespace: "secret"})
	s, outsider, admin := replica(t, r)
	recent := func(c access.Caller, q store.RecentQuery) (list []string) {
		for _, r := range must(c.Recent(ctx, q)) {
			list = append(list, r.Name+"@"+r.Version.String())
		}
		return list
	}
	namespaces := func(c access.Caller) (text string) {
		for _, n := range must(c.NamespaceCounts(ctx)) {
			text += fmt.Sprintf("%s:%d ", n.Name, n.Skills)
		}
		return text
	}
	dependents := func(c access.Caller) string { return fmt.Sprint(must(c.Dependents(ctx, "oak/ledger"))) }

	equal(t, "recent", recent(outsider, store.RecentQuery{Limit: 2}), []string{"oak/ledger@1.0.0", "oak/memo@1.0.0"})
	equal(t, "a private namespace's", recent(outsider, store.RecentQuery{Namespace: "secret"}), nil)
	equal(t, "a private skill's", recent(outsider, store.RecentQuery{Skill: "secret/memo"}), nil)
	equal(t, "a skill's", recent(admin, store.RecentQuery{Skill: "secret/memo"}), []string{"secret/memo@2.0.0", "secret/memo@1.0.0"})
	equal(t, "one a skill", len(recent(admin, store.RecentQuery{Namespace: "secret", OnePerSkill: true})), 2)
	equal(t, "namespaces", namespaces(outsider), "oak:2 ")
	equal(t, "the admin's namespaces", namespaces(admin), "oak:2 secret:2 ")
	equal(t, "dependents", dependents(outsider), "[{oak/memo 1.0.0 ^1}]")
	equal(t, "the admin's dependents", dependents(admin), "[{oak/memo 1.0.0 ^1} {secret/memo 2.0.0 ^1}]")

	repo.Remove("memo/SKILL.md")
	repo.Release("v1.1.0")
	r.Sync()
	must(0, s.Refresh(ctx))
	must(s.SetStatus(ctx, store.Itself, must(s.Skill(ctx, "secret/memo")).Latest(), api.Yank, "wrong"))
	equal(t, "dependents after archiving one and yanking the other", dependents(admin), "[]")
	equal(t, "namespaces then", namespaces(admin), "oak:1 secret:2 ")
	equal(t, "recent then", recent(outsider, store.RecentQuery{}), []string{"oak/ledger@1.1.0", "oak/ledger@1.0.0"})
}

func TestDownloadsAddUp(t *testing.T) {
	ctx, r := t.Context(), registrytest.Start(t)
	r.Add(api.AddRepo{URL: kit(t).URL(), Namespace: "oak"})
	s, outsider, admin := replica(t, r)
	cursor, _ := s.Cursor()
	must(download(t, r, true, refOf(t, r, "oak/memo", "")))
	memo := must(s.Skill(ctx, "oak/memo")).Latest()
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		equal(t, method, ask(r, method+" /v2/oak/memo/blobs/"+string(memo.Layer), "Authorization", "Bearer "+r.Token).Code, http.StatusOK)
	}
	s.CountDownload(memo)
	must(0, s.SaveDownloads(ctx))
	r.Stop()

	got := must(admin.Downloads(ctx, "oak/memo", 7))
	equal(t, "total", got.Total, 3)
	equal(t, "today, or yesterday if midnight has just passed", got.Days[6].Count+got.Days[5].Count, 3)
	equal(t, "an outsider's", must(outsider.Downloads(ctx, "oak/memo", 7)), store.Downloads{})
	must(0, s.Refresh(ctx))
	after, _ := s.Cursor()
	equal(t, "cursor", after, cursor)
}
