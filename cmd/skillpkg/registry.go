package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) registryCommand() *cobra.Command {
	remove := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a registry out of skillpkg.toml",
		Args:  cobra.ExactArgs(1),
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, args []string) error {
			if err := p.RemoveRegistry(cmd.Context(), args[0]); err != nil {
				return err
			}
			a.Notef("Removed the registry %s", args[0])
			return nil
		}),
	}
	a.globalFlag(remove)
	return group("registry", "Choose the registries that the project uses", a.registryAddCommand(), a.registryListCommand(), remove)
}

func (a *app) registryAddCommand() *cobra.Command {
	var key string
	var namespaces []string
	cmd := &cobra.Command{
		Use:   "add [NAME] URL",
		Short: "Add a registry for some namespaces, and pin its key",
		Long: `Add a registry to skillpkg.toml, and pin its key.

A namespace comes from exactly one registry, with no fallback. The one named
"default" serves those that no other lists. Without a NAME, a registry with
namespaces is named after its host.`,
		Example: "  skillpkg registry add corp https://skills.corp.example --namespace ops --namespace legal",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			url, err := remote.ParseURL(args[len(args)-1])
			if err != nil {
				return err
			}
			name := manifest.DefaultRegistry
			if len(args) == 2 {
				name = args[0]
			} else if len(namespaces) > 0 {
				name = url.Host
			}
			p, err := a.projectOrNew()
			if err != nil {
				return err
			}
			m, err := p.AddRegistry(cmd.Context(), name, url.String(), key, namespaces)
			if err != nil {
				return err
			}
			return a.printKeys(m.Registries[name])
		},
	}
	cmd.Flags().StringSliceVar(&namespaces, "namespace", nil, "get the namespace `NS` from this registry (repeatable)")
	cmd.Flags().StringVar(&key, "key", "", "the `FINGERPRINT` or public key file that the registry must match")
	a.globalFlag(cmd)
	return cmd
}

type registryRow struct {
	Name       string   `json:"name"`
	URL        string   `json:"url"`
	Namespaces []string `json:"namespaces,omitempty"`
	Keys       []string `json:"keys"` // fingerprints
}

func (a *app) registryListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the project's registries",
		Args:  cobra.NoArgs,
		RunE: a.inProject(func(_ *cobra.Command, p *client.Project, _ []string) error {
			m, err := p.Manifest()
			if err != nil {
				return err
			}
			list := []registryRow{}
			var rows [][]console.Styled
			for _, name := range slices.Sorted(maps.Keys(m.Registries)) {
				r := registryRow{name, m.Registries[name].URL, m.Registries[name].Namespaces, []string{}}
				keys, _ := m.Registries[name].PublicKeys() // the manifest has checked them
				for _, key := range keys {
					r.Keys = append(r.Keys, key.Fingerprint())
				}
				list = append(list, r)
				rows = append(rows, []console.Styled{console.Bold(name), console.Plain(r.URL),
					console.Plain(cmp.Or(strings.Join(r.Namespaces, ","), "*")), console.Dim(strings.Join(r.Keys, " "))})
			}
			if a.json {
				return a.JSON(list)
			} else if len(list) == 0 {
				a.Notef("No registries yet. Add one with `skillpkg registry add URL`.")
				return nil
			}
			a.Table([]string{"NAME", "URL", "NAMESPACES", "KEYS"}, rows)
			return nil
		}),
	}
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
