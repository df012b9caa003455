package trust

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// CheckBundle refuses a bundle that Verify would call damaged whatever the
// key, and reports whether it has the form of a signature on digest.
func CheckBundle(content []byte, digest artifact.Digest) (isSignature bool, err error) {
	var b bundle
	if json.Unmarshal(content, &b) != nil || b.MediaType != BundleType {
		return false, errors.New("is no Sigstore bundle")
	}
	if !IsSignature(b.Envelope.Payload) {
		return false, nil
	}
	if len(b.Envelope.Signatures) == 0 || !Signs(b.Envelope.Payload, digest) {
		return false, errors.New("is no signature on its subject")
	}
	return true, nil
}

// ClaimedKey returns the fingerprint of the key that a bundle says signed it, unchecked.
func ClaimedKey(r artifact.Referrer) (fingerprint string, ok bool) {
	var b bundle
	if r.Type != BundleType || json.Unmarshal(r.Content, &b) != nil {
		return "", false
	}
	key := Key{hint: b.Material.PublicKey.Hint}
	sum, err := base64.StdEncoding.DecodeString(key.hint)
	return key.Fingerprint(), err == nil && len(sum) == sha256.Size
}
