package gate

import (
	"testing"

	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
)

func TestAWorkflowIsOneSignerForAllItsTags(t *testing.T) {
	job := func(issuer, workflow string) string {
		return KeylessSigner(manifest.Identity{Issuer: issuer, Subject: "https://example.com/oak/kit/" + workflow})
	}
	first := job("ci", "release.yml@refs/tags/v1.0.0")
	for other, want := range map[string]bool{
		first: true,
		job("ci", "release.yml@refs/tags/memo/v1.1.0"): true,
		job("ci", "release.yml@refs/heads/v1.0.0"):     false,
		job("ci", "release.yml"):                       false,
		job("ci", "test.yml@refs/tags/v1.0.0"):         false,
		job("other", "release.yml@refs/tags/v1.0.0"):   false,
	} {
		if SameSigner(first, other) != want {
			t.Errorf("%s: want %v", other, want)
		}
	}
	if SameSigner("ssh:a path=@refs/tags/b issuer=c", "ssh:a path=@refs/tags/d issuer=c") {
		t.Error("a signed tag's path passed for a workflow")
	}
}

func TestARegistrysSecondKeyIsNoPublisher(t *testing.T) {
	var keys []*trust.Key
	var signatures []artifact.Referrer
	for range 2 {
		private, err := trust.GenerateKey()
		if err != nil {
			t.Fatal(err)
		}
		signer, err := trust.LoadSigner(private, nil)
		if err != nil {
			t.Fatal(err)
		}
		signature, err := signer.Sign(nil)
		if err != nil {
			t.Fatal(err)
		}
		keys, signatures = append(keys, signer.Key), append(signatures, signature)
	}
	if hasOtherBundle(signatures, keys) || !hasOtherBundle(signatures, keys[:1]) {
		t.Error("only a key that is not pinned is another's")
	}
}
