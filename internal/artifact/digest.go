package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A Digest names bytes: "sha256:" and 64 lower-case hex digits. Check Valid
// before one from outside becomes part of a path.
type Digest string

const digestPrefix = "sha256:"

// DigestOf returns the digest of data.
func DigestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(digestPrefix + hex.EncodeToString(sum[:]))
}

// Sum returns the digest of what was written to a SHA-256 hash.
func Sum(h hash.Hash) Digest { return Digest(digestPrefix + hex.EncodeToString(h.Sum(nil))) }

// Valid reports whether d is well formed.
func (d Digest) Valid() bool {
	digits, ok := strings.CutPrefix(string(d), digestPrefix)
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

// Hex returns the digits alone.
func (d Digest) Hex() string { return strings.TrimPrefix(string(d), digestPrefix) }

// Short returns enough of d for a message.
func (d Digest) Short() string { return string(d[:min(len(d), len(digestPrefix)+12)]) }

// Hash returns d as go-containerregistry holds it.
func (d Digest) Hash() v1.Hash { return v1.Hash{Algorithm: "sha256", Hex: d.Hex()} }
