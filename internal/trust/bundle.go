package trust

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// BundleType is the media type of a Sigstore bundle.
const BundleType = "application/vnd.dev.sigstore.bundle.v0.3+json"

const (
	statementPayload = "application/vnd.in-toto+json"
	// Attestations are bundles too; only this predicate says "I sign this artifact".
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// bundle is the part of a Sigstore bundle that a signature by key uses.
type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint string `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial"`
	Envelope envelope `json:"dsseEnvelope"`
}

// An envelope is a payload with its signatures, in DSSE's form.
type envelope struct {
	Payload     []byte              `json:"payload"`
	PayloadType string              `json:"payloadType"`
	Signatures  []envelopeSignature `json:"signatures"`
}

type envelopeSignature struct {
	Sig []byte `json:"sig"`
}

func (s *Signer) seal(payloadType string, payload []byte) (envelope, error) {
	sig, err := s.signer.SignMessage(bytes.NewReader(dsse.PAE(payloadType, payload)))
	return envelope{payload, payloadType, []envelopeSignature{{sig}}}, err
}

func (e envelope) signedBy(key *Key, payloadType string) bool {
	return e.PayloadType == payloadType && slices.ContainsFunc(e.Signatures, func(s envelopeSignature) bool {
		return key.verifier.VerifySignature(bytes.NewReader(s.Sig), bytes.NewReader(dsse.PAE(payloadType, e.Payload))) == nil
	})
}

// Sign returns a signature on an artifact's manifest, as the referrer that cosign would push.
func (s *Signer) Sign(manifest []byte) (artifact.Referrer, error) {
	payload := fmt.Appendf(nil,
		`{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":%q},"annotations":{}}],"predicateType":%q,"predicate":{}}`,
		artifact.DigestOf(manifest).Hex(), signPredicate)
	b := bundle{MediaType: BundleType}
	b.Material.PublicKey.Hint = s.Key.hint
	var err error
	if b.Envelope, err = s.seal(statementPayload, payload); err != nil {
		return artifact.Referrer{}, err
	}
	content, err := json.Marshal(b)
	if err != nil {
		return artifact.Referrer{}, err
	}
	return artifact.NewReferrer(manifest, BundleType, content, map[string]string{
		"dev.sigstore.bundle.content":       "dsse-envelope",
		"dev.sigstore.bundle.predicateType": signPredicate,
	}), nil
}

// A statement is the part of an in-toto statement that says what is claimed of what.
type statement struct {
	PredicateType string `json:"predicateType"`
	Subject       []struct {
		Digest struct {
			SHA256 string `json:"sha256"`
		} `json:"digest"`
	} `json:"subject"`
}

// IsSignature reports whether an in-toto statement is cosign's "I sign this", and no attestation.
func IsSignature(payload []byte) bool {
	var s statement
	return json.Unmarshal(payload, &s) == nil && s.PredicateType == signPredicate
}

// Signs reports whether an in-toto statement is cosign's "I sign this" for digest.
func Signs(payload []byte, digest artifact.Digest) bool {
	var s statement
	return json.Unmarshal(payload, &s) == nil && s.PredicateType == signPredicate &&
		len(s.Subject) == 1 && s.Subject[0].Digest.SHA256 == digest.Hex()
}

// Why Verify found no good signature.
var (
	ErrUnsigned     = errors.New("it has no signature")
	ErrOtherSigner  = errors.New("it is signed, but not by a trusted key")
	ErrBadSignature = errors.New("its signature is damaged, or was made for other bytes")
)

// Verify returns the first of keys that signed the manifest with this digest.
func Verify(digest artifact.Digest, referrers []artifact.Referrer, keys []*Key) (*Key, error) {
	var bundles []bundle
	failure := ErrUnsigned
	for _, r := range referrers {
		if r.Type != BundleType {
			continue
		}
		var b bundle
		if json.Unmarshal(r.Content, &b) != nil {
			failure = ErrBadSignature
			continue
		}
		bundles = append(bundles, b)
	}
	for _, key := range keys {
		for _, b := range bundles {
			// The hint is not signed. It only tells a damaged signature from a stranger's.
			if b.Envelope.signedBy(key, statementPayload) && Signs(b.Envelope.Payload, digest) {
				return key, nil
			} else if b.Material.PublicKey.Hint == key.hint {
				failure = ErrBadSignature
			}
		}
	}
	if errors.Is(failure, ErrUnsigned) && len(bundles) > 0 {
		failure = ErrOtherSigner
	}
	return nil, failure
}
