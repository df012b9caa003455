// Package keylesstest makes keyless signatures with sigstore-go's virtual Sigstore.
package keylesstest

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"testing"
	"time"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	common "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	dsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	rekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Sigstore is a certificate authority, a transparency log and a timestamp authority.
type Sigstore struct {
	t       testing.TB
	virtual *ca.VirtualSigstore
}

// New returns a Sigstore with keys of its own.
func New(t testing.TB) *Sigstore {
	s := &Sigstore{t: t}
	var err error
	s.virtual, err = ca.NewVirtualSigstore()
	s.check(err)
	return s
}

func (s *Sigstore) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Root returns its trusted_root.json. No certificate that it issues is in a
// CT log, so none passes under a root that lists one.
func (s *Sigstore) Root(withCTLog bool) []byte {
	// The virtual logs give their ids in hex, where a root file has bytes.
	decoded := func(logs map[string]*root.TransparencyLog) map[string]*root.TransparencyLog {
		for id, log := range logs {
			var err error
			log.ID, err = hex.DecodeString(id)
			s.check(err)
		}
		return logs
	}
	var ctLogs map[string]*root.TransparencyLog
	if withCTLog {
		ctLogs = decoded(s.virtual.CTLogs())
	}
	r, err := root.NewTrustedRoot(root.TrustedRootMediaType01, s.virtual.FulcioCertificateAuthorities(),
		ctLogs, s.virtual.TimestampingAuthorities(), decoded(s.virtual.RekorLogs()))
	s.check(err)
	data, err := r.MarshalJSON()
	s.check(err)
	return data
}

// Sign returns a signature on a manifest, by the holder of an e-mail address.
func (s *Sigstore) Sign(manifest []byte, issuer, subject string) artifact.Referrer {
	return s.Attest(manifest, issuer, subject, "https://sigstore.dev/cosign/sign/v1")
}

// Attest returns a signed statement with any predicate about a manifest.
func (s *Sigstore) Attest(manifest []byte, issuer, subject, predicate string) artifact.Referrer {
	statement := fmt.Appendf(nil, `{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":%q}}],"predicateType":%q,"predicate":{}}`,
		artifact.DigestOf(manifest).Hex(), predicate)
	entity, err := s.virtual.AttestAtTime(subject, issuer, statement, time.Now().Add(time.Minute), true)
	s.check(err)
	certificate, err := entity.VerificationContent()
	s.check(err)
	content, err := entity.SignatureContent()
	s.check(err)
	envelope := content.EnvelopeContent().RawEnvelope()
	signature, err := base64.StdEncoding.DecodeString(envelope.Signatures[0].Sig)
	s.check(err)
	entries, err := entity.TlogEntries()
	s.check(err)
	entry := entries[0].TransparencyLogEntry()
	entry.KindVersion = &rekor.KindVersion{Kind: "dsse", Version: "0.0.1"}
	timestamps, err := entity.Timestamps()
	s.check(err)
	bundle, err := protojson.Marshal(&protobundle.Bundle{
		MediaType: trust.BundleType,
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content:     &protobundle.VerificationMaterial_Certificate{Certificate: &common.X509Certificate{RawBytes: certificate.Certificate().Raw}},
			TlogEntries: []*rekor.TransparencyLogEntry{entry},
			TimestampVerificationData: &protobundle.TimestampVerificationData{
				Rfc3161Timestamps: []*common.RFC3161SignedTimestamp{{SignedTimestamp: timestamps[0]}},
			},
		},
		Content: &protobundle.Bundle_DsseEnvelope{DsseEnvelope: &dsse.Envelope{
			Payload: statement, PayloadType: envelope.PayloadType, Signatures: []*dsse.Signature{{Sig: signature}},
		}},
	})
	s.check(err)
	return artifact.NewReferrer(manifest, trust.BundleType, bundle, nil)
}
