package registry_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
	"github.com/skillpkg/skillpkg/registry/store"
)

func headOf(t *testing.T, r *registrytest.Registry, name string) (head artifact.Head) {
	equal(t, "download", r.Admin().Artifacts(t.Context(), []api.Ref{refOf(t, r, name, "")}, func(_ int, h artifact.Head, _ io.Reader) error {
		head = h
		return nil
	}), nil)
	return head
}

func TestOnlySoundReferrersCanBePushed(t *testing.T) {
	t.Parallel()
	r := registrytest.Start(t)
	r.Publish(kit(t).URL(), "oak")
	memo, ledger := headOf(t, r, "oak/memo"), headOf(t, r, "oak/ledger")
	note := func(mediaType, content string) artifact.Referrer {
		return artifact.NewReferrer(memo.Manifest, mediaType, []byte(content), nil)
	}
	edited := func(old, replacement string) artifact.Referrer {
		f := note("text/plain", "hello")
		f.Manifest = bytes.Replace(f.Manifest, []byte(old), []byte(replacement), 1)
		return f
	}
	for _, c := range []struct {
		referrer artifact.Referrer
		want     string
	}{
		{ledger.Referrers[0], "no release of oak/memo"},
		{note(trust.BundleType, string(ledger.Referrers[0].Content)), "no signature on its subject"},
		{note(trust.BundleType, "{"), "no Sigstore bundle"},
		{note(proof.Type, "x"), "only the registry"},
		{note("index", "x"), "no media type"},
		{note("text/plain", ""), "empty"},
		{note("text/plain", strings.Repeat("x", store.MaxUploadBytes+1)), "256 KiB"},
		{edited(`"size":5`, `"size":6`), "misdescribes"},
		{edited(`"size":5`, `"size":5,"urls":["https://example.com"]`), "misdescribes"},
		{edited(`"size":2`, `"size":3`), "empty config"},
		{edited(`"subject"`, `"other"`), "publish with a git tag"},
	} {
		contains(t, r.Admin().Attach(t.Context(), "oak/memo", c.referrer), c.want)
	}
	contains(t, r.Anonymous().Attach(t.Context(), "oak/memo", note("text/plain", "hello")), "token")
	equal(t, "pushing the registry's own", r.Admin().Attach(t.Context(), "oak/memo", memo.Referrers[0]), nil)
	equal(t, "referrers", len(headOf(t, r, "oak/memo").Referrers), 1)
	equal(t, "signers", len(must(r.Admin().Info(t.Context(), "oak/memo", "")).Signers), 1)

	for i := range 32 {
		equal(t, "a note", r.Admin().Attach(t.Context(), "oak/memo", note("text/plain", fmt.Sprint(i))), nil)
	}
	contains(t, r.Admin().Attach(t.Context(), "oak/memo", note("text/plain", "one more")), "limit of 32")
	equal(t, "referrers", len(headOf(t, r, "oak/memo").Referrers), 33)
	must(download(t, r, false, refOf(t, r, "oak/memo", "")))
}

func TestUploadInChunksOutlivesARestart(t *testing.T) {
	t.Parallel()
	r := registrytest.Start(t)
	r.Publish(kit(t).URL(), "oak")
	f := artifact.NewReferrer(headOf(t, r, "oak/memo").Manifest, "text/plain", []byte("hello"), nil)
	status := func(request string, headers ...string) int {
		return ask(r, request, append(headers, "Authorization", "Bearer "+r.Token)...).Code
	}
	at := ask(r, "POST /v2/oak/memo/blobs/uploads/", "Authorization", "Bearer "+r.Token).Header().Get("Location")
	put := "PUT /v2/oak/memo/manifests/" + string(artifact.DigestOf(f.Manifest)) + " " + string(f.Manifest)
	equal(t, "a chunk", status("PATCH "+at+" hel", "Content-Range", "0-2"), http.StatusAccepted)
	r.Stop()
	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
	equal(t, "the chunk again", status("PATCH "+at+" hel", "Content-Range", "0-2"), http.StatusRequestedRangeNotSatisfiable)
	equal(t, "under another skill", status("PATCH "+strings.Replace(at, "memo", "ledger", 1)+" x"), http.StatusNotFound)
	equal(t, "the manifest too soon", status(put), http.StatusBadRequest)
	end := "PUT " + at + "?digest=" + string(artifact.DigestOf(f.Content))
	equal(t, "wrong bytes", status(end+" p"), http.StatusBadRequest)
	equal(t, "the end", status(end+" lo"), http.StatusCreated)
	equal(t, "the manifest", status(put), http.StatusCreated)
}

func TestRotationIsFinishedByTheNextStart(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), gittest.New(t)
	const skills, tags = 70, 30 // more than one transaction signs
	for i := range skills {
		repo.Skill(fmt.Sprint("s", i), fmt.Sprint("s", i), "A skill.")
	}
	for i := range tags {
		repo.Release(fmt.Sprintf("v1.%d.0", i))
	}
	r.Publish(repo.URL(), "oak")
	r.Stop()

	// As rotate-key leaves the folder if it dies in its second transaction.
	old, pem, nextPath := r.Key, must(trust.GenerateKey()), filepath.Join(r.Dir, registry.NextKeyFile)
	next, s, signed := must(trust.LoadSigner(pem, nil)), r.OpenStore(), 0
	contains(t, s.Rotate(t.Context(), next.Key.Fingerprint(), func(manifest []byte) (artifact.Referrer, error) {
		if signed++; signed == skills*tags {
			return artifact.Referrer{}, context.Canceled
		}
		return next.Sign(manifest)
	}), "canceled")
	equal(t, "close", s.Close(), nil)
	_, _, err := registry.RotateKey(t.Context(), registrytest.Config(t, r.Dir))
	contains(t, err, "signing-next.key is missing")
	equal(t, "the key", os.WriteFile(nextPath, pem, 0o600), nil)

	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
	equal(t, "keys", fmt.Sprint(must(r.Admin().Keys(t.Context()))), fmt.Sprint([]*trust.Key{old, next.Key}))
	var names []string
	for i := range skills {
		names = append(names, fmt.Sprint("oak/s", i))
	}
	var refs []api.Ref
	for _, sk := range must(r.Admin().Versions(t.Context(), names)).Skills {
		for i := range sk.Versions {
			refs = append(refs, api.Ref{Name: sk.Name, Digest: sk.Digests.At(i)})
		}
	}
	equal(t, "releases", len(refs), skills*tags)
	equal(t, "download", r.Admin().Artifacts(t.Context(), refs, func(_ int, head artifact.Head, layer io.Reader) error {
		equal(t, "signatures", len(head.Referrers), 2)
		must(trust.Verify(head.Digest(), head.Referrers, []*trust.Key{next.Key}))
		_, err := io.Copy(io.Discard, layer)
		return err
	}), nil)
	var notices api.NoticesByNamespace
	equal(t, "notices", json.Unmarshal(ask(r, `POST /api/v1/notices {"namespaces":["oak"]}`).Body.Bytes(), &notices), nil)
	for _, key := range []*trust.Key{old, next.Key} {
		must(trust.OpenRevocations(notices["oak"].Revocations, "oak", key))
	}
	r.Stop()

	// As retire-key leaves it if it dies before it tells the database.
	equal(t, "rename", os.Rename(nextPath, filepath.Join(r.Dir, registry.SigningKeyFile)), nil)
	r = registrytest.StartWith(t, registry.Config{Dir: r.Dir})
	equal(t, "keys", fmt.Sprint(must(r.Admin().Keys(t.Context()))), fmt.Sprint([]*trust.Key{next.Key}))
}
