package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
)

func (a *app) importCommand() *cobra.Command {
	var opts client.ImportOptions
	cmd := &cobra.Command{
		Use:   "import [FILE]...",
		Short: "Take over the skills of another skill manager",
		Long: `Add the skills that another tool's files list to skillpkg.toml, and lock them at the commits
or digests that it recorded. Without FILE, it looks for skills-lock.json, apm.yml, agents.toml
and toolhive.lock.yaml; with -g, for .skill-lock.json and agents.toml in ~/.agents.

Installed folders that match are taken over, and those that differ are left alone.
What cannot be carried over is listed. The other tool's files stay in place.`,
		Example: `  skillpkg import --allow-unsigned --dry-run
  skillpkg import apm.yml --allow-unsigned
  skillpkg import -g --allow-unsigned`,
		RunE: func(cmd *cobra.Command, files []string) error {
			p, err := a.projectOrNew()
			if err != nil {
				return err
			}
			opts.Files = files
			report, err := p.Import(cmd.Context(), opts)
			if report != nil {
				for _, s := range report.Skipped {
					a.Warn(s.Problem())
				}
			}
			if err != nil {
				return err
			}
			if a.json {
				a.printWarnings(report.Warnings)
				return a.JSON(report)
			}
			if err := a.printReport(report.Report, opts.Options); err != nil {
				return err
			}
			if n := len(report.Skipped); n > 0 {
				a.Notef("Read %s; %d not carried over, as listed above", strings.Join(report.Files, ", "), n)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&opts.AllowUnsigned, "allow-unsigned", false, "accept git and OCI skills without a trusted signature")
	cmd.Flags().BoolVar(&opts.Force, "force", false, "move installed folders that differ to a backup, and import their skills too")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "check everything and show what would change, but change nothing")
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
