package artifact

import (
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// EmptyConfig is the config blob of every referrer.
const EmptyConfig = "{}"

// A Referrer is a blob attached to an artifact, such as a signature. It is
// outside the artifact's digest, so only Content can prove anything.
type Referrer struct {
	Type     string // the media type of Content
	Manifest []byte // how OCI registries and layouts hold it
	Content  []byte
}

// NewReferrer attaches content to the manifest subject.
func NewReferrer(subject []byte, mediaType string, content []byte, annotations map[string]string) Referrer {
	descriptor := Describe(types.OCIManifestSchema1, subject)
	return Referrer{Type: mediaType, Content: content, Manifest: marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		ArtifactType:  mediaType,
		Config:        Describe("application/vnd.oci.empty.v1+json", []byte(EmptyConfig)),
		Layers:        []v1.Descriptor{Describe(types.MediaType(mediaType), content)},
		Subject:       &descriptor,
		Annotations:   annotations,
	})}
}
