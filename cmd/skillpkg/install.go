package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
)

func (a *app) installCommand() *cobra.Command {
	var opts client.InstallOptions
	cmd := &cobra.Command{
		Use:     "install [SPEC]...",
		Aliases: []string{"add"},
		Short:   "Add skills to the project, or install what the lockfile pins",
		Long: `Add each SPEC to skillpkg.toml, then make skillpkg.lock and the agents' folders match it.

Everything is verified before anything is written. Local edits and
hand-written skills are never overwritten.`,
		Example: `  skillpkg install finance/summary@^2
  skillpkg install --frozen`,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, specs []string) error {
			opts.Specs = specs
			report, err := p.Install(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.printReport(report, opts.Options)
		}),
	}
	cmd.Flags().StringVar(&opts.As, "as", "", "install the skill under this `NAME`")
	cmd.Flags().BoolVar(&opts.Frozen, "frozen", false, "fail if the lockfile would change, or on local edits")
	a.changeFlags(cmd, &opts.Options)
	return cmd
}

func (a *app) vendorCommand() *cobra.Command {
	var opts client.Options
	cmd := &cobra.Command{
		Use:   "vendor",
		Short: "Copy the locked skills and their signatures into the project",
		Long: `Write skillpkg-vendor/, an OCI image layout with every locked skill and its signatures.

While it exists, install reads from it and needs no network, and commands that
change the lockfile keep it in step. Delete it to stop vendoring.`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			report, err := p.Vendor(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.printReport(report, opts)
		}),
	}
	a.changeFlags(cmd, &opts)
	return cmd
}
