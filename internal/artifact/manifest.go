// Package artifact is the form in which a skill travels: an OCI artifact of
// a manifest, a config and one layer, with signatures attached as referrers.
//
// The layer is a tar of regular files under the skill's name, sorted, with
// modes 0644 or 0755 and no times or owners, in gzip with stored blocks. One
// path rule and one set of limits hold when packing and when unpacking.
package artifact

import (
	"encoding/json"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// The media types of a skill.
const (
	Type       = "application/vnd.agentskills.skill.v1"
	ConfigType = "application/vnd.agentskills.skill.config.v1+json"
	LayerType  = "application/vnd.agentskills.skill.content.v1.tar+gzip"
)

const (
	annotationName     = "io.agentskills.skill.name"
	annotationTitle    = "org.opencontainers.image.title"
	annotationVersion  = "org.opencontainers.image.version"
	annotationCreated  = "org.opencontainers.image.created"
	annotationSource   = "org.opencontainers.image.source"
	annotationRevision = "org.opencontainers.image.revision"
	annotationTag      = "dev.skillpkg.tag"
	annotationPath     = "dev.skillpkg.path"
)

// Config says which release an artifact is, and what it needs.
type Config struct {
	SchemaVersion string            `json:"schemaVersion"` // set by New
	Name          string            `json:"name"`          // without the namespace
	Namespace     string            `json:"namespace,omitempty"`
	Version       string            `json:"version,omitempty"`
	Description   string            `json:"description,omitempty"`
	License       string            `json:"license,omitempty"`
	Compatibility string            `json:"compatibility,omitempty"`
	AllowedTools  []string          `json:"allowedTools,omitempty"`
	Metadata      Metadata          `json:"metadata,omitempty"`
	Dependencies  map[string]string `json:"dependencies,omitempty"` // namespace/name to range
}

// FullName returns namespace/name.
func (c Config) FullName() string { return c.Namespace + "/" + c.Name }

// Origin says where in git a release came from.
type Origin struct {
	URL    string // without credentials
	Commit string
	Tag    string    // empty for a snapshot
	Path   string    // the skill's folder; "." for the repository's root
	Time   time.Time // the commit's
}

// A Head is all of an artifact but its layer, as the exact bytes that digests cover.
type Head struct {
	Index     []byte   // the image index that leads to Manifest, in ToolHive's format only
	Platforms [][]byte // the index's other manifests and their configs, without which OCI tools cannot copy it
	Manifest  []byte
	Config    []byte
	Referrers []Referrer
}

// New returns the manifest and config of a release. The same arguments give the same bytes.
func New(config Config, origin Origin, layer Layer) Head {
	config.SchemaVersion = "1"
	configJSON := marshal(config)
	annotations := map[string]string{
		annotationName:     config.Name,
		annotationTitle:    config.Name,
		annotationVersion:  config.Version,
		annotationSource:   origin.URL,
		annotationRevision: origin.Commit,
		annotationTag:      origin.Tag,
		annotationPath:     origin.Path,
	}
	if !origin.Time.IsZero() {
		annotations[annotationCreated] = origin.Time.UTC().Format(time.RFC3339)
	}
	for key, value := range annotations {
		if value == "" {
			delete(annotations, key)
		}
	}
	return Head{Config: configJSON, Manifest: marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		ArtifactType:  Type,
		Config:        Describe(ConfigType, configJSON),
		Layers: []v1.Descriptor{{
			MediaType:   LayerType,
			Digest:      layer.Digest.Hash(),
			Size:        layer.Size,
			Annotations: map[string]string{annotationTitle: config.Name + ".tar.gz"},
		}},
		Annotations: annotations,
	})}
}

// Describe returns the OCI descriptor of content.
func Describe(mediaType types.MediaType, content []byte) v1.Descriptor {
	return v1.Descriptor{MediaType: mediaType, Digest: DigestOf(content).Hash(), Size: int64(len(content))}
}

func marshal[T Config | v1.Manifest](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // both types are only strings and numbers
	}
	return data
}

// Digest names the whole artifact, and is what signatures cover: the index's
// digest if there is one, else the manifest's.
func (h Head) Digest() Digest {
	if len(h.Index) > 0 {
		return DigestOf(h.Index)
	}
	return DigestOf(h.Manifest)
}
