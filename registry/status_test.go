package registry_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func TestRevokedIsListedAndNotServed(t *testing.T) {
	t.Parallel()
	r, repo, ctx := registrytest.Start(t), kit(t), t.Context()
	repo.Skill("memo", "memo", "Write a longer memo.")
	repo.Release("v1.1.0")
	r.Publish(repo.URL(), "oak")
	info := must(r.Admin().Info(ctx, "oak/ledger", ""))
	change := api.StatusChange{Name: "oak/ledger", Version: "1.1.0", Action: api.Revoke, Reason: "leaks\nkeys"}
	_, err := r.Anonymous().SetStatus(ctx, change)
	equal(t, "without a token", fault.KindOf(err), fault.Unauthorized)
	equal(t, "same content", must(r.Admin().SetStatus(ctx, change)).SameContent, []string{"oak/ledger@1.0.0"})

	change.Reason = "never mind"
	equal(t, "the first reason stays", must(r.Admin().SetStatus(ctx, change)).Revoked, "leaks keys")
	for cause, bad := range map[string]api.StatusChange{
		"cannot be undone":  {Action: api.Revoke, Undo: true},
		"reason is empty":   {Action: api.Yank, Reason: " "},
		"over the limit":    {Action: api.Yank, Reason: strings.Repeat("x", api.MaxReason+1)},
		"control character": {Action: api.Yank, Reason: "\x1b[2J"},
		"none of":           {Action: "delete", Reason: "x"},
	} {
		bad.Name, bad.Version = change.Name, change.Version
		_, err := r.Admin().SetStatus(ctx, bad)
		contains(t, err, cause)
	}

	notices := must(r.Anonymous().Versions(ctx, []string{"oak/memo"})).Notices["oak"]
	equal(t, "the list", must(trust.OpenRevocations(notices.Revocations, "oak", r.Key)).Revoked,
		[]trust.Revocation{{Name: "oak/ledger", Version: "1.1.0", Digest: info.Digest, Reason: "leaks keys"}})
	_, err = download(t, r, false, api.Ref{Name: "oak/ledger", Digest: info.Digest})
	equal(t, "a download", fault.KindOf(err), fault.NotFound)
	contains(t, ask(r, "GET /v2/oak/ledger/manifests/1.1.0").Body, "revoked: leaks keys")
	equal(t, "latest", must(r.Admin().Info(ctx, "oak/ledger", "")).Version, "1.0.0")

	blob := "GET /v2/oak/ledger/blobs/" + string(info.Content)
	equal(t, "a layer that another version has", ask(r, blob).Code, http.StatusOK)
	change.Version = "1.0.0"
	must(r.Admin().SetStatus(ctx, change))
	equal(t, "a layer of revoked versions alone", ask(r, blob).Code, http.StatusNotFound)
	equal(t, "hits with nothing left", must(r.Admin().Search(ctx, "reconcile", "", 5)).Total, 0)

	repo.Skill("ledger", "ledger", "Reconcile the accounts safely.")
	repo.Release("v1.2.0")
	r.Sync()
	equal(t, "hits after a new release", must(r.Admin().Search(ctx, "reconcile", "", 5)).Total, 1)
}
