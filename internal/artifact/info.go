package artifact

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// Info is what a Head says.
type Info struct {
	Config Config
	Origin Origin
	Layer  Layer
	Folder string // where the files are in the layer; empty for its top
	// Requires holds the OCI references that a skill in ToolHive's format asks for.
	Requires []string
}

// A manifest is the part of an OCI manifest that says what a skill is.
type manifest struct {
	Config      descriptor        `json:"config"`
	Layers      []descriptor      `json:"layers"`
	Annotations map[string]string `json:"annotations"`
}

type descriptor struct {
	MediaType types.MediaType `json:"mediaType"`
	Digest    Digest          `json:"digest"`
	Size      int64           `json:"size"`
}

// Parse reads the manifest, and the config if it is the one that the manifest
// names. JSON that could be read in two ways, as with a repeated key, is
// refused. Its errors are fault.Refused.
func (h Head) Parse() (*Info, error) {
	var m manifest
	if err := json.Unmarshal(h.Manifest, &m); err != nil {
		return nil, fault.Refused.New("bad manifest: %w", err)
	}
	if len(h.Index) > 0 {
		if children, err := indexChildren(h.Index); err != nil {
			return nil, err
		} else if children[0].Digest != DigestOf(h.Manifest).Hash() {
			return nil, fault.Refused.New("the manifest is not the one that the index names")
		}
	}
	ours := m.Config.MediaType == ConfigType
	if len(m.Layers) != 1 || ours && m.Layers[0].MediaType != LayerType || !ours && !isToolHive(&m, h.Config) {
		return nil, fault.Refused.New("not a skill: want a config of type %s and one layer of type %s", ConfigType, LayerType)
	}
	if m.Config.Digest != DigestOf(h.Config) {
		return nil, fault.Refused.New("the config is not the one that the manifest names")
	}
	created, _ := time.Parse(time.RFC3339, m.Annotations[annotationCreated]) // optional
	info := &Info{
		Layer: Layer{m.Layers[0].Digest, m.Layers[0].Size},
		Origin: Origin{
			URL:    m.Annotations[annotationSource],
			Commit: m.Annotations[annotationRevision],
			Tag:    m.Annotations[annotationTag],
			Path:   m.Annotations[annotationPath],
			Time:   created,
		},
	}
	if !info.Layer.Digest.Valid() {
		return nil, fault.Refused.New("the layer has no SHA-256 digest")
	}
	if info.Layer.Size > MaxLayerBytes {
		return nil, fault.Refused.New("the layer is over the limit of 64 MiB for a skill")
	}
	if !ours {
		return info, info.readToolHive(&m, h.Config)
	}
	if err := json.Unmarshal(h.Config, &info.Config); err != nil {
		return nil, fault.Refused.New("bad config: %w", err)
	}
	info.Folder = info.Config.Name
	return info, nil
}
