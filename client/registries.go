package client

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// AddRegistry enters a registry in the manifest, pins its key, and routes
// namespaces to it. For key, see PinRegistry.
func (p *Project) AddRegistry(ctx context.Context, name, url, key string, namespaces []string) (*manifest.Manifest, error) {
	return p.Edit(ctx, func(m *manifest.Manifest) error {
		if _, known := m.Registries[name]; !known && name != manifest.DefaultRegistry && len(namespaces) == 0 {
			return fault.Hint(fault.Usage.New("registry %q needs the namespaces that it serves", name),
				"give --namespace NS, or name it %q to serve all that no other does", manifest.DefaultRegistry)
		}
		if len(m.Agents)+len(m.Registries)+len(m.Dependencies) == 0 {
			m.Agents = p.detectAgents()
		}
		if err := p.PinRegistry(ctx, m, name, url, key); err != nil {
			return err
		}
		r := m.Registries[name]
		for _, typed := range namespaces {
			namespace, err := skill.ParseNamespace(typed)
			if err != nil {
				return fault.Usage.New("%w", err)
			}
			if !slices.Contains(r.Namespaces, namespace) {
				r.Namespaces = append(r.Namespaces, namespace)
			}
		}
		m.Registries[name] = r
		return nil
	})
}

// RemoveRegistry takes a registry out of the manifest. It refuses while skills
// come from it, since their names would quietly pass to another registry.
func (p *Project) RemoveRegistry(ctx context.Context, name string) error {
	_, err := p.Edit(ctx, func(m *manifest.Manifest) error {
		if _, known := m.Registries[name]; !known {
			return hintNames(fault.NotFound.New("%s has no registry %q", manifest.FileName, name), name, slices.Sorted(maps.Keys(m.Registries)))
		}
		lock, err := p.Lock()
		if err != nil {
			return err
		}
		for _, e := range lock.Entries {
			if e.Registry == name {
				return fault.Hint(fmt.Errorf("%s comes from the registry %q", e.Name, name), "remove its skills first; `skillpkg why %s` shows what needs this one", e.Name)
			}
		}
		delete(m.Registries, name)
		return nil
	})
	return err
}
