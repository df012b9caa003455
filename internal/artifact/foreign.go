package artifact

import (
	"cmp"
	"encoding/json"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// Metadata is the frontmatter's metadata, as far as its values are text.
type Metadata map[string]string

// UnmarshalJSON passes over the lists and tables that other packers put here.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil || values == nil {
		return err
	}
	*m = Metadata{}
	for key, raw := range values {
		var text string
		if json.Unmarshal(raw, &text) == nil {
			(*m)[key] = text
		}
	}
	return nil
}

// ToolHive packs a skill as a container image, with these labels and with
// SKILL.md at the top of its one layer. An index lists that image once for
// each platform.
const toolHive = "dev.toolhive.skills."

func imageLabels(config []byte) map[string]string {
	var image struct {
		Config struct{ Labels map[string]string }
	}
	_ = json.Unmarshal(config, &image) // what is no image has no labels
	return image.Config.Labels
}

func isToolHive(m *manifest, config []byte) bool {
	return m.Layers[0].MediaType == types.OCILayer && cmp.Or(imageLabels(config)[toolHive+"name"], m.Annotations[toolHive+"name"]) != ""
}

func (info *Info) readToolHive(m *manifest, config []byte) error {
	labels := imageLabels(config)
	get := func(key string) string { return cmp.Or(labels[toolHive+key], m.Annotations[toolHive+key]) }
	info.Config = Config{Name: get("name"), Version: get("version"), Description: get("description"), License: get("license")}
	if list := get("requires"); list != "" {
		if err := json.Unmarshal([]byte(list), &info.Requires); err != nil {
			return fault.Refused.New("bad %srequires: %w", toolHive, err)
		}
	}
	return nil
}

const maxPlatforms = 32

// indexChildren returns an index's manifests. The first is the skill on every
// machine, so that one digest means one set of files.
func indexChildren(index []byte) ([]v1.Descriptor, error) {
	var m v1.IndexManifest
	switch err := json.Unmarshal(index, &m); {
	case err != nil:
		return nil, fault.Refused.New("bad index: %w", err)
	case m.ArtifactType == "application/vnd.agentskills.collection.v1":
		return nil, fault.Refused.New("not a skill but a collection of skills; install each by its own address")
	case len(m.Manifests) == 0 || len(m.Manifests) > maxPlatforms:
		return nil, fault.Refused.New("not a skill: an index of %d manifests", len(m.Manifests))
	case slices.ContainsFunc(m.Manifests, func(d v1.Descriptor) bool { return !Digest(d.Digest.String()).Valid() }):
		return nil, fault.Refused.New("the index names a manifest without a SHA-256 digest")
	}
	return m.Manifests, nil
}

// FollowIndex returns the Manifest and Platforms of a Head with this Index.
// It calls read for manifests and configs, which tell apart by their media type.
func FollowIndex(index []byte, read func(v1.Descriptor) ([]byte, error)) (manifest []byte, platforms [][]byte, err error) {
	children, err := indexChildren(index)
	if err != nil {
		return nil, nil, err
	}
	if manifest, err = read(children[0]); err != nil {
		return nil, nil, err
	}
	for _, child := range children[1:] {
		raw, err := read(child)
		if err != nil {
			return nil, nil, err
		}
		var m v1.Manifest
		if err := json.Unmarshal(raw, &m); err != nil {
			return nil, nil, fault.Refused.New("bad manifest: %w", err)
		}
		config, err := read(m.Config)
		if err != nil {
			return nil, nil, err
		}
		platforms = append(platforms, raw, config)
	}
	return manifest, platforms, nil
}
