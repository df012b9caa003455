package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// Encode returns the file with the changes made since Parse, and nothing else changed.
func (m *Manifest) Encode() ([]byte, error) {
	items := m.flatten()
	if reflect.DeepEqual(items, m.items) {
		return m.source, nil
	}
	data, err := tomlfile.Rewrite(m.source, m.items, items)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	// Never write what the next run could not read.
	if _, err := Parse(data); err != nil {
		return nil, err
	}
	return data, nil
}

func (m *Manifest) flatten() []tomlfile.Item {
	var items []tomlfile.Item
	if len(m.Agents) > 0 {
		items = append(items, tomlfile.Item{Key: []string{"agents"}, Value: tomlfile.List(m.Agents)})
	}
	if m.RolloutID != "" {
		items = append(items, tomlfile.Item{Key: []string{"rollout-id"}, Value: tomlfile.Quote(m.RolloutID)})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Registries)) {
		var f tomlfile.Fields
		f.Text("url", m.Registries[name].URL)
		f.List("keys", m.Registries[name].Keys)
		f.List("namespaces", m.Registries[name].Namespaces)
		items = append(items, tomlfile.Item{Key: []string{"registries", name}, Fields: f})
	}
	for _, name := range m.Names() {
		items = append(items, m.Dependencies[name].item(name))
	}
	items = append(items, m.waiverItems()...)
	return slices.Concat(items, m.patchItems(), m.trustItems())
}
