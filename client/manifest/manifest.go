// Package manifest reads and edits skillpkg.toml, which says what a project wants.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// FileName is the manifest's name in a project.
const FileName = "skillpkg.toml"

// DefaultRegistry serves every namespace that no other registry lists.
const DefaultRegistry = "default"

// A Manifest is a skillpkg.toml. Change its fields, then call Encode.
type Manifest struct {
	Agents       []string              `toml:"agents"`
	MinAge       string                `toml:"min-age"`
	RolloutID    string                `toml:"rollout-id"`
	Registries   map[string]Registry   `toml:"registries"`
	Dependencies map[string]Dependency `toml:"dependencies"`
	Trust        map[string]Rule       `toml:"trust"`
	Profiles     map[string]Profile    `toml:"profiles"`
	Patches      map[string]Patch      `toml:"patches"`
	Waivers      map[string]Waivers    `toml:"waivers"`

	source []byte
	items  []tomlfile.Item // what source holds
}

// A Registry is a server, and the keys that are trusted to sign for it.
type Registry struct {
	URL        string   `toml:"url"`
	Keys       []string `toml:"keys"`
	Namespaces []string `toml:"namespaces"`
}

// Parse reads and checks a manifest. Empty data is an empty manifest.
func Parse(data []byte) (*Manifest, error) {
	m := &Manifest{source: data}
	if err := tomlfile.Decode(FileName, data, m); err != nil {
		return nil, err
	}
	if m.Registries == nil {
		m.Registries = map[string]Registry{}
	}
	typed := m.Dependencies
	m.Dependencies = make(map[string]Dependency, len(typed))
	for _, spelling := range slices.Sorted(maps.Keys(typed)) {
		name, err := skill.ParseName(spelling)
		d := typed[spelling]
		if err == nil {
			err = d.check()
		}
		if other, ok := m.Dependencies[name]; ok {
			err = fmt.Errorf("it is the same skill as %q", other.spelling)
		}
		if err != nil {
			return nil, fault.Invalid.New("%s: dependency %q: %w", FileName, spelling, err)
		}
		d.spelling = spelling
		m.Dependencies[name] = d
	}
	if err := cmp.Or(m.checkMinAge(), m.checkRegistries(), m.checkPatches(), m.checkWaivers(), m.checkTrust(), m.checkProfiles()); err != nil {
		return nil, fault.Invalid.New("%s: %w", FileName, err)
	}
	m.items = m.flatten()
	return m, nil
}

func (m *Manifest) checkRegistries() error {
	servedBy := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(m.Registries)) {
		r := m.Registries[name]
		switch {
		case r.URL == "":
			return fmt.Errorf("registry %q has no url", name)
		case name != DefaultRegistry && len(r.Namespaces) == 0:
			return fmt.Errorf("registry %q lists no namespaces; only %q serves the rest", name, DefaultRegistry)
		}
		if _, err := r.PublicKeys(); err != nil {
			return fmt.Errorf("registry %q: %w", name, err)
		}
		for i, typed := range r.Namespaces {
			namespace, err := skill.NormalizeName(typed)
			if err != nil {
				return fmt.Errorf("registry %q: %w", name, err)
			}
			if other, ok := servedBy[namespace]; ok && other != name {
				return fmt.Errorf("registries %q and %q both list the namespace %q", other, name, namespace)
			}
			servedBy[namespace], r.Namespaces[i] = name, namespace
		}
	}
	return nil
}

// PublicKeys returns the pinned keys.
func (r Registry) PublicKeys() ([]*trust.Key, error) {
	keys := make([]*trust.Key, len(r.Keys))
	for i, text := range r.Keys {
		var err error
		if keys[i], err = trust.ParseKey(text); err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
	}
	return keys, nil
}

// RegistryFor returns the name of the one registry that serves a namespace, or "".
func (m *Manifest) RegistryFor(namespace string) string {
	for name, r := range m.Registries {
		if slices.Contains(r.Namespaces, namespace) {
			return name
		}
	}
	if _, ok := m.Registries[DefaultRegistry]; ok {
		return DefaultRegistry
	}
	return ""
}

// Names returns the names of the dependencies, sorted.
func (m *Manifest) Names() []string { return slices.Sorted(maps.Keys(m.Dependencies)) }

// Clone returns a copy that later changes to m's dependencies leave alone.
func (m *Manifest) Clone() *Manifest {
	clone := *m
	clone.Dependencies = maps.Clone(m.Dependencies)
	clone.Patches = maps.Clone(m.Patches)
	return &clone
}
