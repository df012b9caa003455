package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
)

func TestOpenPGPTagSatisfiesARuleFromEverySource(t *testing.T) {
	t.Parallel()
	r, repo := startRegistry(t), gittest.New(t)
	publisher, stranger := gittest.NewPGPKey(t, "ed25519"), gittest.NewPGPKey(t, "ed25519")
	repo.Skill("memo", "memo", "Write a memo.")
	repo.SignedRelease("v1.0.0", &publisher.Key)
	repo.Skill("memo", "memo", "Send the memo.")
	repo.SignedRelease("v2.0.0", &stranger.Key)
	check(t, r.Publish(repo.URL(), "oak"))
	keyFile := filepath.Join(t.TempDir(), "publisher.asc")
	check(t, os.WriteFile(keyFile, []byte(publisher.Public), 0o644))

	for _, source := range []string{"oak/memo", repo.URL()} {
		u := newUser(t, r.URL)
		u.run(0, "trust", "add", "*", keyFile)
		u.fails(3, "signed by an OpenPGP key.* does not name", "install", source+"@2.0.0")
		u.run(0, "install", source+"@1.0.0")
		u.run(0, "vendor")
		u.forget()
		u.run(0, "install", "--frozen", "--offline")
		if stdout, _ := u.run(0, "verify", "--offline"); !strings.Contains(stdout, "pgp:"+publisher.Fingerprint) {
			t.Errorf("%s: the signer is missing:\n%s", source, stdout)
		}
	}
}
