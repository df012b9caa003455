package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// RevocationsType is the DSSE payload type of a revocation list. No signature
// on anything else can pass for one.
const RevocationsType = "application/vnd.skillpkg.revocations.v1+json"

// Revocations lists every version that was ever revoked in one namespace.
type Revocations struct {
	Namespace string       `json:"namespace"`
	Revoked   []Revocation `json:"revoked"`
}

// A Revocation names a version that must not be installed.
type Revocation struct {
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Digest  artifact.Digest `json:"digest"`
	Reason  string          `json:"reason"`
}

// Sign returns the list as a DSSE envelope, with a signature by each of signers.
func (l Revocations) Sign(signers []*Signer) ([]byte, error) {
	l.Revoked = append([]Revocation{}, l.Revoked...)
	payload, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	all := envelope{Payload: payload, PayloadType: RevocationsType}
	for _, s := range signers {
		one, err := s.seal(RevocationsType, payload)
		if err != nil {
			return nil, err
		}
		all.Signatures = append(all.Signatures, one.Signatures...)
	}
	return json.Marshal(all)
}

// maxListSignatures bounds the work that a forged list can cause.
const maxListSignatures = 64

// OpenRevocations returns the list in an envelope, if key signed it for this namespace.
func OpenRevocations(signed []byte, namespace string, key *Key) (Revocations, error) {
	var e envelope
	if json.Unmarshal(signed, &e) != nil || len(e.Signatures) > maxListSignatures {
		return Revocations{}, errors.New("it is not a signed list")
	}
	if !e.signedBy(key, RevocationsType) {
		return Revocations{}, errors.New("no pinned key signed it")
	}
	var l Revocations
	if err := json.Unmarshal(e.Payload, &l); err != nil {
		return Revocations{}, fmt.Errorf("it cannot be read: %w", err)
	}
	if l.Namespace != namespace {
		return Revocations{}, fmt.Errorf("it is the list of %.80q", l.Namespace)
	}
	for _, r := range l.Revoked {
		if !strings.HasPrefix(r.Name, namespace+"/") || r.Version == "" || !r.Digest.Valid() {
			return Revocations{}, fmt.Errorf("its entry for %.80q is malformed", r.Name)
		}
	}
	return l, nil
}

// Covers reports whether l revokes all that other does.
func (l Revocations) Covers(other Revocations) bool {
	has := make(map[Revocation]bool, len(l.Revoked))
	for _, r := range l.Revoked {
		has[r] = true
	}
	for _, r := range other.Revoked {
		if !has[r] {
			return false
		}
	}
	return true
}
