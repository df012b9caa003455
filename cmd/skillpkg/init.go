package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/agent"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) initCommand() *cobra.Command {
	var opts client.InitOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a project: write skillpkg.toml and pin the registry's key",
		Long: `Write skillpkg.toml in this folder, or add agents or a registry to the one that is here.

The registry's key is pinned now, and no install ever changes it. Compare the
printed fingerprint with the operator's, or have it checked with --key.`,
		Example: `  skillpkg init --registry https://skills.example.com
  skillpkg init --agent claude-code --agent cursor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.Registry = cmp.Or(opts.Registry, a.settings.Registry); opts.Registry == "" && opts.Key != "" {
				return fault.Usage.New("--key needs --registry")
			}
			p, err := a.open(client.At)
			if err != nil {
				return err
			}
			outer, _ := a.project() // nil if there is none
			m, err := p.Init(cmd.Context(), opts)
			if err != nil {
				return err
			}
			if outer != nil && outer.Root != p.Root {
				a.Warn(fault.Hint(fmt.Errorf("this is a new project, inside the one at %s", outer.Root),
					"to change that one instead, delete ./%s and run `skillpkg init` there", manifest.FileName))
			}
			a.Printf("%s is ready, for %s", console.Bold(manifest.FileName), strings.Join(m.Agents, ", "))
			return a.printKeys(m.Registries[manifest.DefaultRegistry])
		},
	}
	cmd.Flags().StringVar(&opts.Registry, "registry", "", "the registry's `URL` (default: $SKILLPKG_REGISTRY)")
	cmd.Flags().StringVar(&opts.Key, "key", "", "the `FINGERPRINT` or public key file that the registry must match")
	agentFlag(cmd, &opts.Agents)
	a.globalFlag(cmd)
	return cmd
}

func agentFlag(cmd *cobra.Command, ids *[]string) {
	cmd.Flags().StringSliceVar(ids, "agent", nil, "install for the agent with this `ID`, or into a folder such as ./prompts (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) (known []string, _ cobra.ShellCompDirective) { // the flag exists
		for _, a := range agent.All() {
			known = append(known, a.ID)
		}
		return known, cobra.ShellCompDirectiveNoFileComp
	})
}

func (a *app) printKeys(r manifest.Registry) error {
	keys, err := r.PublicKeys()
	for _, key := range keys {
		a.Printf("%s is pinned to the key %s", r.URL, console.Bold(key.Fingerprint()))
	}
	return err
}

func (a *app) agentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List the agents that skillpkg installs for, with their folders",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if a.json {
				return a.JSON(agent.All())
			}
			var rows [][]console.Styled
			for _, known := range agent.All() {
				rows = append(rows, []console.Styled{console.Bold(known.ID), console.Plain(known.Project), console.Plain(known.Global)})
			}
			a.Table([]string{"ID", "PROJECT", "GLOBAL"}, rows)
			return nil
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
