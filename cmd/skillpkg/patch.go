package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) patchCommand() *cobra.Command {
	var opts client.PatchOptions
	cmd := &cobra.Command{
		Use:   "patch NAME",
		Short: "Save your edits to a skill, so that they survive updates",
		Long: `Save the edits to an installed skill as a patch file, to commit with the project.

Every install and update applies it. When it no longer applies, the update
stops and shows where. Run it again after more edits.`,
		Example: `  skillpkg patch finance/summary
  skillpkg patch --remove finance/summary`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeOneSkill,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, args []string) error {
			opts.Name = args[0]
			r, err := p.Patch(cmd.Context(), opts)
			if err != nil {
				return err
			}
			if a.json {
				a.printWarnings(r.Warnings)
				return a.JSON(r)
			}
			if err := a.printReport(r.Report, opts.Options); err != nil {
				return err
			}
			switch {
			case r.Outcome == client.PatchUnchanged:
				a.Notef("%s has no unsaved edits", r.Name)
			case opts.DryRun:
				a.Notef("Dry run: would have %s %s", r.Outcome, r.File)
			case r.Outcome == client.PatchSaved:
				a.Notef("Saved the edits in %s; commit it with the manifest and the lockfile", console.Bold(r.File))
			default:
				a.Notef("Dropped the patch: %s has its author's files", r.Name)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&opts.Remove, "remove", false, "restore the author's files, and move the patch file to the backups")
	a.changeFlags(cmd, &opts.Options)
	return cmd
}

// completeOneSkill is completeSkills for the first argument alone.
func (a *app) completeOneSkill(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeSkills(cmd, args, typed)
}
