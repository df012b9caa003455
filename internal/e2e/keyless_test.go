package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/trust/keyless/keylesstest"
)

func TestKeylessSignatureSatisfiesARule(t *testing.T) {
	t.Parallel()
	const issuer = "https://id.example.com"
	r, repo, sigstore := startRegistry(t), gittest.New(t), keylesstest.New(t)
	repo.Skill("memo", "memo", "Write a memo.")
	repo.Release("v1.0.0")
	check(t, r.Publish(repo.URL(), "oak"))
	admin := &remote.Client{URL: r.URL, Token: r.Token}
	sign := func(subject string) {
		info, err := admin.Info(t.Context(), "oak/memo", "")
		check(t, err)
		check(t, admin.Artifacts(t.Context(), []api.Ref{{Name: "oak/memo", Digest: info.Digest}}, func(_ int, head artifact.Head, _ io.Reader) error {
			return admin.Attach(t.Context(), "oak/memo", sigstore.Sign(head.Manifest, issuer, subject))
		}))
	}
	u := newUser(t, r.URL)
	manifest, root := filepath.Join(u.project, "skillpkg.toml"), filepath.Join(u.project, "trusted_root.json")
	text, err := os.ReadFile(manifest)
	check(t, err)
	text = append(text, "\n[trust.\"oak/*\"]\nidentities = [{ issuer = \""+issuer+"\", subject = \"ana@example.com\" }]\nroot = \"trusted_root.json\"\n"...)
	check(t, os.WriteFile(manifest, text, 0o644))
	check(t, os.WriteFile(root, sigstore.Root(false), 0o644))

	u.fails(3, "no publisher's signature", "install", "oak/memo")
	sign("bo@example.com")
	u.fails(3, "does not name", "install", "oak/memo")
	sign("ana@example.com")
	u.run(0, "install", "oak/memo")
	lock, err := os.ReadFile(filepath.Join(u.project, "skillpkg.lock"))
	check(t, err)
	info, _ := u.run(0, "info", "oak/memo")
	if signer := "keyless:ana@example.com issuer=" + issuer; !strings.Contains(string(lock), signer) || !strings.Contains(info, signer) {
		t.Errorf("want %s in both:\n%s\n%s", signer, lock, info)
	}

	u.run(0, "vendor")
	check(t, r.Stop())
	defer func() { check(t, r.Start()) }()
	u.cloneAfresh()
	u.run(0, "install", "--frozen")
	check(t, os.WriteFile(root, keylesstest.New(t).Root(false), 0o644))
	u.fails(3, `under another trust root.*\nhint: .*trust add 'oak/\*' --root`, "install", "--frozen")
}
