package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// A Skill is a name and its releases, in no set order. They are held in
// columns, because an answer may have hundreds of thousands. None of it is
// signed: the client checks it against the artifact.
type Skill struct {
	Name     string             `json:"name"`
	Archived bool               `json:"archived,omitzero"`
	Channels map[string]Channel `json:"channels,omitempty"`

	Versions  []string `json:"versions"`
	Digests   Digests  `json:"digests"`   // of each version's manifest
	Published []int64  `json:"published"` // when the registry first saw each version, in Unix seconds

	// By version, for those that have any.
	Dependencies map[string]map[string]string `json:"dependencies,omitempty"`
	Statuses     map[string]Status            `json:"statuses,omitempty"`
}

// A Release is one row of a Skill.
type Release struct {
	Version      string
	Digest       artifact.Digest
	Dependencies map[string]string
	Published    time.Time
	Status
}

// Check returns an error unless the columns have one length.
func (s *Skill) Check() error {
	if n := len(s.Versions); len(s.Digests) != n*sha256.Size || len(s.Published) != n {
		return fmt.Errorf("%.200q lacks a digest or a time for each of its %d versions", s.Name, n)
	}
	return nil
}

// Release returns the release whose version is Versions[i].
func (s *Skill) Release(i int) Release {
	v := s.Versions[i]
	return Release{v, s.Digests.At(i), s.Dependencies[v], time.Unix(s.Published[i], 0).UTC(), s.Statuses[v]}
}

// Needs returns, in order, every skill that some release depends on.
func (s *Skill) Needs() []string {
	all := map[string]string{}
	for _, needs := range s.Dependencies {
		maps.Copy(all, needs)
	}
	return slices.Sorted(maps.Keys(all))
}

// Digests are SHA-256 sums, end to end.
type Digests []byte

// Append adds a digest. One that is malformed becomes all zeros, which nothing matches.
func (d Digests) Append(digest artifact.Digest) Digests {
	if more, err := hex.AppendDecode(d, []byte(digest.Hex())); err == nil && len(more) == len(d)+sha256.Size {
		return more
	}
	return append(d, make([]byte, sha256.Size)...)
}

// At returns the i-th digest.
func (d Digests) At(i int) artifact.Digest {
	return artifact.Digest("sha256:" + hex.EncodeToString(d[i*sha256.Size:][:sha256.Size]))
}

// Index returns the place of a digest, or -1.
func (d Digests) Index(digest artifact.Digest) int {
	// A match that is out of step is made of two digests' bytes.
	if at := bytes.Index(d, Digests{}.Append(digest)); digest.Valid() && at >= 0 && at%sha256.Size == 0 {
		return at / sha256.Size
	}
	return -1
}
