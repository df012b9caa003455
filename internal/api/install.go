// Package api holds what a client and a registry say to each other.
package api

import (
	"github.com/skillpkg/skillpkg/internal/artifact"
)

// The routes that an install uses.
const (
	RegistryPath  = "/api/v1/registry"  // GET: Registry
	VersionsPath  = "/api/v1/versions"  // POST VersionsRequest: Versions
	ArtifactsPath = "/api/v1/artifacts" // POST ArtifactsRequest: a stream
)

// MaxBatch is the most names or artifacts that one request may ask for.
const MaxBatch = 20000

// Error is the body of every answer with a status of 400 or more under /api/.
type Error struct {
	Message string   `json:"error"`
	Hints   []string `json:"hints,omitempty"`
}

// Registry says who a registry is.
type Registry struct {
	Keys []string `json:"keys"` // base64 PKIX; two while they rotate, the old one first
}

// VersionsRequest asks for the versions of these skills, and of every skill
// that any of those versions may need.
type VersionsRequest struct {
	Names []string `json:"names"`
	// Namespaces asks for notices beyond those of the skills in the answer.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Versions answers a VersionsRequest. A skill that is missing, or private to
// others, is left out of Skills.
type Versions struct {
	Skills []Skill `json:"skills"`
	// Similar suggests, for each requested name that is left out, a readable skill with a like name.
	Similar map[string]string  `json:"similar,omitempty"`
	Notices NoticesByNamespace `json:"notices,omitempty"`
}

// ArtifactsRequest asks for artifacts with their referrers.
type ArtifactsRequest struct {
	Artifacts []Ref `json:"artifacts"`
	// Compressed asks for layers in zstd, which pays everywhere but on loopback.
	Compressed bool `json:"compressed,omitempty"`
}

// A Ref names an artifact. A digest alone is no key to it.
type Ref struct {
	Name   string          `json:"name"`
	Digest artifact.Digest `json:"digest"`
}
