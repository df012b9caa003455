package trust_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/internal/trust"
)

func tagBy(t testing.TB, key *gittest.Key) []byte {
	r := gittest.New(t)
	r.Commit("first")
	return r.SignedTag("v1.0.0", key)
}

// tagKeys reads a public key by way of the line that a manifest would hold.
func tagKeys(t testing.TB, public string) (keys []*trust.TagKey) {
	t.Helper()
	for range 2 {
		key, err := trust.ParseSSHKey(public)
		if keys = []*trust.TagKey{key}; err != nil {
			if keys, err = trust.ParsePGPKeys([]byte(public)); err != nil {
				t.Fatal(err)
			}
		}
		public = keys[0].String()
	}
	return keys
}

func TestRealTags(t *testing.T) {
	subkey := func(t *testing.T) *gittest.Key {
		k := gittest.NewPGPKey(t, "ed25519")
		k.GPG("--quick-add-key", k.Fingerprint, "ed25519", "sign")
		k.GPG("--quick-add-key", k.Fingerprint, "cv25519", "encr")
		k.Public = k.GPG("--export")
		return &k.Key
	}
	for name, newKey := range map[string]func(*testing.T) *gittest.Key{
		"ssh ed25519": func(t *testing.T) *gittest.Key { return gittest.NewSSHKey(t, "ed25519") },
		"ssh rsa":     func(t *testing.T) *gittest.Key { return gittest.NewSSHKey(t, "rsa") },
		"pgp ed25519": func(t *testing.T) *gittest.Key { return &gittest.NewPGPKey(t, "ed25519").Key },
		"pgp rsa":     func(t *testing.T) *gittest.Key { return &gittest.NewPGPKey(t, "rsa2048").Key },
		"pgp subkey":  subkey,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			key := newKey(t)
			tag, keys := tagBy(t, key), tagKeys(t, key.Public)
			want := keys[0].Signer()
			if signer, trusted, err := trust.VerifyTag(tag, keys); signer != want || !trusted || err != nil {
				t.Fatalf("got %q, %v, %v", signer, trusted, err)
			}
			if claimed, err := trust.TagSigner(tag); err != nil || (claimed == want) == (name == "pgp subkey") {
				t.Errorf("it claims %q, %v; the key is %s", claimed, err, want)
			}
			if keys[0].IsPGP() {
				want = ""
			}
			if signer, trusted, err := trust.VerifyTag(tag, nil); signer != want || trusted || err != nil {
				t.Errorf("as a stranger: got %q, %v, %v", signer, trusted, err)
			}
			rapid.Check(t, func(t *rapid.T) {
				changed := bytes.Clone(tag)
				changed[rapid.IntRange(0, bytes.Index(tag, []byte("-----BEGIN"))-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
				if _, trusted, err := trust.VerifyTag(changed, keys); trusted || err == nil {
					t.Fatalf("%q passes", changed)
				}
			})
		})
	}
}

func TestPGPRefusals(t *testing.T) {
	t.Parallel()
	k := gittest.NewPGPKey(t, "rsa2048")
	tag, before := tagBy(t, &k.Key), tagKeys(t, k.Public)
	k.Configure("digest-algo SHA1")
	if _, _, err := trust.VerifyTag(tagBy(t, &k.Key), before); !errors.Is(err, trust.ErrWeak) {
		t.Errorf("SHA-1: %v", err)
	}
	if _, err := trust.ParsePGPKeys([]byte(k.GPG("--export-secret-keys"))); err == nil {
		t.Error("a private key was taken")
	}
	file := filepath.Join(k.Home, "openpgp-revocs.d", k.Fingerprint+".rev")
	revocation, err := os.ReadFile(file)
	if err := errors.Join(err, os.WriteFile(file, bytes.Replace(revocation, []byte(":-----BEGIN"), []byte("-----BEGIN"), 1), 0o600)); err != nil {
		t.Fatal(err)
	}
	k.GPG("--import", file)
	both := slices.Concat(before, tagKeys(t, k.GPG("--export", "--armor")))
	if _, trusted, err := trust.VerifyTag(tag, both); trusted || err == nil || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("revoked: %v, %v", trusted, err)
	}
}

func TestPGPKeyThatExpiredAfterSigning(t *testing.T) {
	t.Parallel()
	k := gittest.NewPGPKey(t, "ed25519", "faked-system-time 20200101T000000!")
	early := tagBy(t, &k.Key)
	k.Configure()
	late := tagBy(t, &k.Key)
	k.Configure("faked-system-time 20200102T000000!")
	k.GPG("--quick-set-expire", k.Fingerprint, "1y")
	keys := tagKeys(t, k.GPG("--export"))
	if _, trusted, err := trust.VerifyTag(early, keys); !trusted {
		t.Errorf("signed in time: %v", err)
	}
	if _, trusted, err := trust.VerifyTag(late, keys); trusted || err == nil {
		t.Error("a signature from after the expiry passes")
	}
}

func TestSSHSignatureForAnotherPurpose(t *testing.T) {
	dir := t.TempDir()
	key, file := gittest.NewSSHKeyAt(t, "ed25519", filepath.Join(dir, "key")), filepath.Join(dir, "tag")
	payload, _, _ := bytes.Cut(tagBy(t, key), []byte("-----BEGIN"))
	if err := os.WriteFile(file, payload, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command(testenv.Tool(t, "ssh-keygen"), "-Y", "sign", "-n", "file", "-f", filepath.Join(dir, "key"), file).Run(); err != nil {
		t.Fatal(err)
	}
	signature, _ := os.ReadFile(file + ".sig")
	if _, _, err := trust.VerifyTag(append(payload, signature...), tagKeys(t, key.Public)); !errors.Is(err, trust.ErrBadTag) {
		t.Errorf("got %v", err)
	}
}

const someKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"

func TestAllowedSigners(t *testing.T) {
	for start, why := range map[string]string{
		`a@example.com`:                          "",
		`"a b",c@example.com namespaces="f,git"`: "",
		`* NAMESPACES="g*",valid-after=20200101`: "",
		`a cert-authority`:                       "authority",
		`a namespaces="file"`:                    "leave out git",
		`a namespaces="*,!git"`:                  "leave out git",
		`a valid-before="202001011200Z"`:         "ended",
		`a valid-before="29990101"`:              "ends",
		`a valid-after="29990101"`:               "not valid until",
		`a valid-after="soon"`:                   "not a time",
		`a verify-required`:                      "unknown option",
	} {
		keys, skipped, err := trust.ParseAllowedSigners("\ufeff# people\r\n\r\n" + start + " " + someKey + " laptop\r\n")
		if err != nil || len(keys)+len(skipped) != 1 || (why == "") != (len(keys) == 1) {
			t.Errorf("%s: got %v, %v, %v", start, keys, skipped, err)
		} else if why == "" && keys[0].String() != someKey || why != "" && !strings.Contains(skipped[0].Error(), why) {
			t.Errorf("%s: got %v, %v", start, keys, skipped)
		}
	}
	if _, _, err := trust.ParseAllowedSigners("a@example.com"); err == nil {
		t.Error("a line without a key passes")
	}
}

func FuzzTagKeys(f *testing.F) {
	f.Add(`a namespaces="git" ` + someKey)
	f.Add(gittest.NewPGPKey(f, "ed25519").Public)
	f.Fuzz(func(t *testing.T, text string) {
		ssh, _, _ := trust.ParseAllowedSigners(text)
		pgp, _ := trust.ParsePGPKeys([]byte(text))
		for _, key := range append(ssh, pgp...) {
			if again := tagKeys(t, key.String()); again[0].Signer() != key.Signer() {
				t.Errorf("%s became %s", key.Signer(), again[0].Signer())
			}
		}
	})
}

func FuzzVerifyTag(f *testing.F) {
	f.Add(tagBy(f, gittest.NewSSHKey(f, "ed25519")))
	f.Add(tagBy(f, &gittest.NewPGPKey(f, "ed25519").Key))
	keys := tagKeys(f, someKey)
	f.Fuzz(func(t *testing.T, tag []byte) {
		if _, trusted, _ := trust.VerifyTag(tag, keys); trusted {
			t.Error("a key that signed nothing is said to have signed")
		}
	})
}
