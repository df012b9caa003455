package trust

import (
	"bytes"
	"errors"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func newSigner(t testing.TB) *Signer {
	t.Helper()
	private, err := GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	s, err := LoadSigner(private, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func sign(t testing.TB, s *Signer, manifest string) artifact.Referrer {
	t.Helper()
	r, err := s.Sign([]byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestVerify(t *testing.T) {
	ours, theirs := newSigner(t), newSigner(t)
	good := sign(t, ours, "manifest")
	damaged := good
	damaged.Content = bytes.Replace(good.Content, []byte(`"payload":"ey`), []byte(`"payload":"ex`), 1)
	for name, c := range map[string]struct {
		referrers []artifact.Referrer
		want      error
	}{
		"ours":              {[]artifact.Referrer{good}, nil},
		"ours among others": {[]artifact.Referrer{damaged, sign(t, theirs, "manifest"), good}, nil},
		"none":              {nil, ErrUnsigned},
		"another key":       {[]artifact.Referrer{sign(t, theirs, "manifest")}, ErrOtherSigner},
		"another manifest":  {[]artifact.Referrer{sign(t, ours, "other")}, ErrBadSignature},
		"changed payload":   {[]artifact.Referrer{damaged}, ErrBadSignature},
	} {
		key, err := Verify(artifact.DigestOf([]byte("manifest")), c.referrers, []*Key{ours.Key})
		if !errors.Is(err, c.want) || (key == ours.Key) != (c.want == nil) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestKeyForms(t *testing.T) {
	want := newSigner(t).Key
	for _, text := range []string{want.String(), string(want.PEM()), string(bytes.ReplaceAll(want.PEM(), []byte("\n"), []byte("\r\n")))} {
		if got, err := ParseKey(text); err != nil || got.Fingerprint() != want.Fingerprint() {
			t.Errorf("ParseKey(%q): %v", text, err)
		}
	}
}

func FuzzVerify(f *testing.F) {
	ours := newSigner(f)
	f.Add(sign(f, ours, "other").Content)
	f.Add(sign(f, newSigner(f), "manifest").Content)
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := Verify(artifact.DigestOf([]byte("manifest")), []artifact.Referrer{{Type: BundleType, Content: content}}, []*Key{ours.Key}); err == nil {
			t.Error("accepted a signature that the key never made")
		}
	})
}

func TestWhatVerifyCallsDamagedCannotBePushed(t *testing.T) {
	ours, digest := newSigner(t), artifact.DigestOf([]byte("manifest"))
	r := sign(t, ours, "manifest")
	if ok, err := CheckBundle(r.Content, digest); !ok || err != nil {
		t.Fatalf("a sound bundle: %v, %v", ok, err)
	}
	r.Content = bytes.Replace(r.Content, []byte(`"payloadType":`), []byte(`"payloadType":"","payloadType":`), 1)
	if _, err := Verify(digest, []artifact.Referrer{r}, []*Key{ours.Key}); !errors.Is(err, ErrBadSignature) {
		t.Errorf("Verify gave %v for a repeated key", err)
	}
	if _, err := CheckBundle(r.Content, digest); err == nil {
		t.Error("CheckBundle took a repeated key")
	}
}
