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

A SPEC is one of:
  finance/summary[@RANGE]                    a skill in the registry
  github.com/oak/kit[/PATH][@RANGE][#REF]    a git repository; also any git, tree or blob URL
  oci://ghcr.io/acme/skills/pdf[@RANGE]      a skill in an OCI registry
  ./skills/notes                             a local folder

Everything is verified before anything is written. Local edits and
hand-written skills are never overwritten.`,
		Example: `  skillpkg install finance/summary@^2
  skillpkg install finance/summary@1.4.0      # pin, or roll back
  skillpkg install github.com/oak/kit --skill memo --allow-unsigned
  skillpkg install --frozen                   # in CI`,
		RunE: func(cmd *cobra.Command, specs []string) error {
			locate := a.project
			if opts.Specs = specs; len(specs) > 0 {
				locate = a.projectOrNew
			}
			p, err := locate()
			if err != nil {
				return err
			}
			report, err := p.Install(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.printReport(report, opts.Options)
		},
	}
	cmd.Flags().StringSliceVar(&opts.Skills, "skill", nil, "take the skill with this `NAME` from the repository or folder (repeatable)")
	cmd.Flags().BoolVar(&opts.All, "all", false, "take every skill of the repository or folder")
	cmd.MarkFlagsMutuallyExclusive("skill", "all")
	cmd.Flags().StringVar(&opts.TagPrefix, "tag-prefix", "", "follow only the git tags that are this `PREFIX` and a version")
	cmd.Flags().BoolVar(&opts.AllowUnsigned, "allow-unsigned", false, "accept git and OCI skills without a trusted signature")
	acceptFlag(cmd, &opts.Options)
	agentFlag(cmd, &opts.Agents)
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
