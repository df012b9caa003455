package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// Waivers gives the reasons for which one skill's audit findings are accepted, by fingerprint.
type Waivers map[string]string

// Waive records that a finding in a skill is accepted.
func (m *Manifest) Waive(name, fingerprint, reason string) {
	if m.Waivers == nil {
		m.Waivers = map[string]Waivers{}
	}
	if m.Waivers[name] == nil {
		m.Waivers[name] = Waivers{}
	}
	m.Waivers[name][fingerprint] = reason
}

func (m *Manifest) checkWaivers() error {
	for _, typed := range slices.Sorted(maps.Keys(m.Waivers)) {
		if name, err := skill.ParseName(typed); err != nil {
			return fmt.Errorf("waivers of %q: %w", typed, err)
		} else if name != typed {
			return fmt.Errorf("waivers of %q: the name should read %q", typed, name)
		}
		for fingerprint, reason := range m.Waivers[typed] {
			if strings.TrimSpace(reason) == "" {
				return fmt.Errorf("waivers of %q: %q gives no reason", typed, fingerprint)
			}
		}
	}
	return nil
}

func (m *Manifest) waiverItems() (items []tomlfile.Item) {
	for _, name := range slices.Sorted(maps.Keys(m.Waivers)) {
		var f tomlfile.Fields
		for _, fingerprint := range slices.Sorted(maps.Keys(m.Waivers[name])) {
			f.Text(fingerprint, m.Waivers[name][fingerprint])
		}
		items = append(items, tomlfile.Item{Key: []string{"waivers", name}, Fields: f})
	}
	return items
}
