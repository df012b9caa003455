// Package keyless checks cosign signatures that were made with a short-lived
// certificate instead of a key. It works from a trust root and the signature's
// own proofs, and contacts nothing.
package keyless

import (
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/startup"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// An Identity is whom a certificate was issued to, and on whose word.
type Identity struct{ Issuer, Subject string }

// Matches reports whether a rule's identity admits a certificate's. A subject
// that ends in * is a prefix; all else is compared exactly.
func (rule Identity) Matches(signer Identity) bool {
	prefix, open := strings.CutSuffix(rule.Subject, "*")
	return rule.Issuer == signer.Issuer && (rule.Subject == signer.Subject || open && strings.HasPrefix(signer.Subject, prefix))
}

// A Verifier holds a trust root. It is safe for concurrent use.
type Verifier struct{ sigstore *verify.Verifier }

// publicGood is examples/trusted-root-public-good.json of sigstore-go v1.4.1,
// copyright The Sigstore Authors, under the Apache License 2.0.
//
//go:embed public-good.json
var publicGood []byte

var public = sync.OnceValues(func() (*Verifier, error) { return Load(publicGood) })

// Public returns a verifier for Sigstore's public instance, as of this build.
func Public() (*Verifier, error) { return public() }

// Load reads a trusted_root.json. A signature must then show a signed time,
// and a proof from each kind of log that the root lists.
func Load(trustedRootJSON []byte) (*Verifier, error) {
	startup.Govalidator.Need()
	decoded, err := text.Decode(trustedRootJSON)
	if err != nil {
		return nil, err
	}
	material, err := root.NewTrustedRootFromJSON([]byte(decoded))
	if err != nil {
		return nil, fmt.Errorf("not a Sigstore trust root: %w", err)
	}
	if len(material.FulcioCertificateAuthorities()) == 0 {
		return nil, errors.New("the trust root lists no certificate authority")
	}
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(material.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(material.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	v, err := verify.NewVerifier(material, options...)
	return &Verifier{v}, err
}

// Verify returns the identity, as its certificate gives it, of a signer of
// the manifest with this digest whom one of identities admits.
func (v *Verifier) Verify(digest artifact.Digest, referrers []artifact.Referrer, identities []Identity) (Identity, error) {
	failure := trust.ErrUnsigned
	for _, r := range referrers {
		b, signer, ok := parse(r)
		if !ok {
			continue
		}
		if !slices.ContainsFunc(identities, func(rule Identity) bool { return rule.Matches(signer) }) {
			if !errors.Is(failure, trust.ErrBadSignature) {
				failure = trust.ErrOtherSigner
			}
			continue
		}
		err := v.check(digest, b, signer)
		if err == nil {
			return signer, nil
		}
		failure = fmt.Errorf("%w, or under another trust root (%s)", trust.ErrBadSignature, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return Identity{}, failure
}

// Claimed returns whom a keyless signature says it is from, unchecked.
func Claimed(r artifact.Referrer) (Identity, bool) {
	_, signer, ok := parse(r)
	return signer, ok
}

// parse returns a keyless signature and whom it claims to be from.
// Signatures by key and attestations are not that.
func parse(r artifact.Referrer) (_ *bundle.Bundle, claimed Identity, ok bool) {
	startup.Govalidator.Need()
	var b bundle.Bundle
	if r.Type != trust.BundleType || b.UnmarshalJSON(r.Content) != nil || !trust.IsSignature(b.GetDsseEnvelope().GetPayload()) {
		return nil, Identity{}, false
	}
	content, err := b.VerificationContent()
	if err != nil || content.Certificate() == nil {
		return nil, Identity{}, false
	}
	summary, err := certificate.SummarizeCertificate(content.Certificate())
	return &b, Identity{summary.Issuer, summary.SubjectAlternativeName}, err == nil
}

func (v *Verifier) check(digest artifact.Digest, b *bundle.Bundle, signer Identity) error {
	sum, err := hex.DecodeString(digest.Hex())
	if err != nil {
		return err
	}
	identity, err := verify.NewShortCertificateIdentity(signer.Issuer, "", signer.Subject, "")
	if err != nil {
		return err
	}
	if _, err := v.sigstore.Verify(b, verify.NewPolicy(verify.WithArtifactDigest("sha256", sum), verify.WithCertificateIdentity(identity))); err != nil {
		return err
	}
	if !trust.Signs(b.GetDsseEnvelope().GetPayload(), digest) {
		return errors.New("the statement is about something else")
	}
	return nil
}
