package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
}

// jsonUnless prints v, unless there is an error to return instead.
func (a *app) jsonUnless(err error, v any) error {
	if err != nil {
		return err
	}
	return a.JSON(v)
}

func (a *app) registryFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.registry, "registry", "", "the registry's `URL` (default: $SKILLPKG_REGISTRY, else the project's)")
}

// connect returns the registry that --registry, the environment or the
// project names. In a project, namespace (which may be empty) picks among several.
func (a *app) connect(namespace string) (*remote.Client, error) {
	// A URL that the user typed is theirs, unlike one in a cloned manifest.
	a.settings.Registry = cmp.Or(a.settings.Registry, a.registry)
	url := cmp.Or(a.registry, a.settings.Registry)
	if p, err := a.project(); url == "" && err == nil {
		m, err := p.Manifest()
		if err != nil {
			return nil, err
		}
		url = m.Registries[m.RegistryFor(namespace)].URL
	}
	if url == "" {
		return nil, fault.Hint(errNoRegistry, "give --registry URL, or set SKILLPKG_REGISTRY")
	}
	return a.settings.Connect(url)
}

var errNoRegistry = errors.New("no registry is named")

// registryGroup returns a group whose commands take --registry and --json.
func (a *app) registryGroup(use, short string, commands ...*cobra.Command) *cobra.Command {
	for _, cmd := range commands {
		a.registryFlag(cmd)
		a.jsonFlag(cmd)
	}
	return group(use, short, commands...)
}
