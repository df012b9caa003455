package export

import (
	"net/http"
	"net/url"
	"unicode/utf16"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/registry/front"
)

type wellKnownIndex struct {
	Schema string       `json:"$schema"`
	Skills []indexEntry `json:"skills"`
}

type indexEntry struct {
	Name        string          `json:"name"`
	Type        string          `json:"type"`
	Description string          `json:"description"`
	URL         string          `json:"url"` // relative to the index
	Digest      artifact.Digest `json:"digest"`
}

func (h *Handler) index(w http.ResponseWriter, r *http.Request, f form) error {
	offers, err := h.offers(r.Context(), r.PathValue("namespace"), f)
	if err != nil {
		return err
	}
	index := wellKnownIndex{"https://schemas.agentskills.io/discovery/0.2.0/schema.json", []indexEntry{}}
	for _, o := range offers {
		index.Skills = append(index.Skills, indexEntry{o.name, "archive", o.description, o.file, o.digest})
	}
	return sendJSON(w, r, index)
}

type marketplace struct {
	Name  string `json:"name"`
	Owner struct {
		Name string `json:"name"`
	} `json:"owner"`
	Plugins []plugin `json:"plugins"`
}

// A plugin is a marketplace's entry or, without a source, a plugin.json.
type plugin struct {
	Name        string       `json:"name"`
	Version     string       `json:"version"`
	Description string       `json:"description"`
	Source      pluginSource `json:"source,omitzero"`
}

type pluginSource struct {
	Source string `json:"source"`
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

func (h *Handler) marketplace(w http.ResponseWriter, r *http.Request, f form) error {
	namespace := r.PathValue("namespace")
	offers, err := h.offers(r.Context(), namespace, f)
	if err != nil {
		return err
	}
	// The suffix keeps clear of the names that Claude Code reserves.
	m := marketplace{Name: plainName(namespace) + "-skillpkg", Plugins: []plugin{}}
	m.Owner.Name = namespace
	folder := front.Origin(r) + "/" + url.PathEscape(namespace) + "/.claude-plugin/"
	for _, o := range offers {
		m.Plugins = append(m.Plugins, plugin{o.name, o.version, o.description, pluginSource{"archive", folder + o.file, o.digest.Hex()}})
	}
	return sendJSON(w, r, m)
}

// shorten cuts a description to the 1,024 characters that the index allows,
// as JavaScript counts them. A client drops an entry with more.
func shorten(description string) string {
	units := 0
	for i, r := range description {
		if units += utf16.RuneLen(r); units > 1024 {
			return description[:i]
		}
	}
	return description
}
