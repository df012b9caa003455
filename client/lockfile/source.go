package lockfile

import (
	"cmp"
	"path"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// A Source is a place that skills come from.
type Source struct {
	Kind Kind
	// Location is a registry's name in the manifest, a git URL, an OCI
	// repository, or a folder's path from the project.
	Location string
}

// A Kind is a sort of Source.
type Kind string

// The kinds.
const (
	Registry Kind = "registry"
	Git      Kind = "git"
	OCI      Kind = "oci"
	Local    Kind = "path"
)

// Source returns where the entry comes from.
func (e *Entry) Source() Source {
	switch {
	case e.Git != "":
		return Source{Git, e.Git}
	case e.OCI != "":
		return Source{OCI, e.OCI}
	case e.Path != "":
		return Source{Local, e.Path}
	}
	return Source{Registry, e.Registry}
}

// HasSibling reports whether a skill from s may bring one from o along: they
// share a repository, or lie side by side.
func (s Source) HasSibling(o Source) bool {
	switch parent := path.Dir(s.Location); {
	case s.Kind != o.Kind:
		return false
	case s.Kind == OCI:
		return parent == path.Dir(o.Location)
	case s.Kind == Local:
		return parent == "." || strings.HasPrefix(o.Location, parent+"/")
	}
	return s.Kind == Git && s == o
}

// SameArtifact reports whether both entries pin the same published thing.
func (e *Entry) SameArtifact(o *Entry) bool {
	return e.Name == o.Name && e.Version.String() == o.Version.String() && e.Source() == o.Source() && e.Key() == o.Key()
}

// Key names the entry's artifact in the cache and the vendor folder.
func (e *Entry) Key() artifact.Digest {
	if e.Digest != "" {
		return e.Digest
	}
	parts := []string{e.String(), e.Tag, e.Commit, e.Path, string(e.Content), strings.Join(e.Dependencies, " ")}
	return artifact.DigestOf([]byte(strings.Join(parts, "\x00")))
}

// Compare orders sources.
func (s Source) Compare(o Source) int {
	return cmp.Or(cmp.Compare(s.Kind, o.Kind), cmp.Compare(s.Location, o.Location))
}
