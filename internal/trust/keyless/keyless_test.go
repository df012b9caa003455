package keyless

import (
	"bytes"
	"encoding/base64"
	"errors"
	"regexp"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/internal/trust/keyless/keylesstest"
)

const issuer = "https://id.example.com"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestVerify(t *testing.T) {
	sigstore, manifest, ana := keylesstest.New(t), []byte("a manifest"), Identity{issuer, "ana@example.com"}
	ours := must(Load(sigstore.Root(false)))
	good, other := sigstore.Sign(manifest, issuer, ana.Subject), sigstore.Sign([]byte("another"), issuer, ana.Subject)
	byKey := must(must(trust.LoadSigner(must(trust.GenerateKey()), nil)).Sign(manifest))
	forged, payload := other, regexp.MustCompile(`"payload":\s*"[^"]*"`)
	forged.Content = payload.ReplaceAll(other.Content, payload.Find(good.Content))
	unlogged := good
	unlogged.Content = regexp.MustCompile(`"rootHash":\s*"[^"]*"`).ReplaceAll(good.Content,
		[]byte(`"rootHash":"`+base64.StdEncoding.EncodeToString(make([]byte, 32))+`"`))
	type all = []artifact.Referrer
	for name, c := range map[string]struct {
		verifier  *Verifier
		referrers all
		rule      Identity
		want      error
	}{
		"exact":              {ours, all{good}, ana, nil},
		"among others":       {ours, all{byKey, other, forged, good}, ana, nil},
		"prefix":             {ours, all{good}, Identity{issuer, "ana@*"}, nil},
		"prefix, no star":    {ours, all{good}, Identity{issuer, "ana@"}, trust.ErrOtherSigner},
		"star inside":        {ours, all{good}, Identity{issuer, "*@example.com"}, trust.ErrOtherSigner},
		"dot is no wildcard": {ours, all{good}, Identity{issuer, "an.@*"}, trust.ErrOtherSigner},
		"other issuer":       {ours, all{good}, Identity{issuer + "*", ana.Subject}, trust.ErrOtherSigner},
		"empty rule":         {ours, all{good}, Identity{}, trust.ErrOtherSigner},
		"only a key's":       {ours, all{byKey}, ana, trust.ErrUnsigned},
		"attestation":        {ours, all{sigstore.Attest(manifest, issuer, ana.Subject, "https://slsa.dev/provenance/v1")}, ana, trust.ErrUnsigned},
		"other bytes":        {ours, all{other}, ana, trust.ErrBadSignature},
		"swapped statement":  {ours, all{forged}, ana, trust.ErrBadSignature},
		"not in the log":     {ours, all{unlogged}, ana, trust.ErrBadSignature},
		"not in the CT log":  {must(Load(sigstore.Root(true))), all{good}, ana, trust.ErrBadSignature},
		"another root":       {must(Load(keylesstest.New(t).Root(false))), all{good}, ana, trust.ErrBadSignature},
		"the public root":    {must(Public()), all{good}, ana, trust.ErrBadSignature},
	} {
		got, err := c.verifier.Verify(artifact.DigestOf(manifest), c.referrers, []Identity{c.rule})
		if !errors.Is(err, c.want) || (got == ana) != (c.want == nil) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestLoad(t *testing.T) {
	for _, root := range []string{"", "{}", `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`} {
		if _, err := Load([]byte(root)); err == nil {
			t.Errorf("%q was accepted", root)
		}
	}
	if _, err := Load(append([]byte("\ufeff"), bytes.ReplaceAll(publicGood, []byte("\n"), []byte("\r\n"))...)); err != nil {
		t.Errorf("as saved on Windows: %v", err)
	}
}

func FuzzVerify(f *testing.F) {
	sigstore := keylesstest.New(f)
	v := must(Load(sigstore.Root(false)))
	f.Add(sigstore.Sign([]byte("another"), issuer, "ana@example.com").Content)
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := v.Verify(artifact.DigestOf(nil), []artifact.Referrer{{Type: trust.BundleType, Content: content}}, []Identity{{issuer, "*"}}); err == nil {
			t.Fatal("nobody signed this digest")
		}
	})
}
