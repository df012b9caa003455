package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) updateCommand() *cobra.Command {
	var opts client.UpdateOptions
	cmd := &cobra.Command{
		Use:     "update [NAME]...",
		Aliases: []string{"upgrade"},
		Short:   "Move skills to the newest versions that their ranges allow",
		Long: `Move the named skills, or all, to the newest versions that their ranges allow.

Other skills move only if that requires it. A skill with local edits stops the
update: keep them with "skillpkg patch", or set them aside with --force.`,
		Example: `  skillpkg update
  skillpkg update finance/summary --latest --dry-run`,
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, names []string) error {
			opts.Names = names
			report, err := p.Update(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return a.printReport(report, opts.Options)
		}),
	}
	cmd.Flags().BoolVar(&opts.Latest, "latest", false, "go past the ranges in skillpkg.toml, and rewrite them")
	acceptFlag(cmd, &opts.Options)
	a.changeFlags(cmd, &opts.Options)
	return cmd
}

func (a *app) removeCommand() *cobra.Command {
	var opts client.Options
	cmd := &cobra.Command{
		Use:               "remove NAME...",
		Aliases:           []string{"rm", "uninstall"},
		Short:             "Remove skills, and the dependencies that nothing else needs",
		Example:           "  skillpkg remove finance/summary",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, names []string) error {
			report, err := p.Remove(cmd.Context(), names, opts)
			if err != nil {
				return err
			}
			return a.printReport(report, opts)
		}),
	}
	a.changeFlags(cmd, &opts)
	return cmd
}

func (a *app) outdatedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "outdated",
		Short: "List the skills that have newer versions",
		Long: `List the skills that have newer versions: the one that update would pick, and the newest of all.

A source that cannot be reached is an error.`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			outdated, failures, err := p.Outdated(cmd.Context())
			switch {
			case err != nil:
				failures = append(failures, err)
			case a.json:
				err = a.JSON(outdated)
			default:
				a.printOutdated(outdated, len(failures) == 0)
			}
			for len(failures) > 1 {
				a.Error(failures[0])
				failures = failures[1:]
			}
			return cmp.Or(append(failures, err)...)
		}),
	}
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printOutdated(outdated []client.Outdated, complete bool) {
	var rows [][]console.Styled
	header := []string{"NAME", "LOCKED", "WANTED", "LATEST"}
	for _, o := range outdated {
		rows = append(rows, []console.Styled{console.Bold(o.Name), console.Plain(o.Version), console.Green(o.Wanted), console.Yellow(o.Latest)})
		if len(o.Notes) > 0 {
			rows[len(rows)-1] = append(rows[len(rows)-1], console.Plain(strings.Join(o.Notes, "; ")))
			header = append(header[:4], "NOTE")
		}
	}
	if len(rows) > 0 {
		a.Table(header, rows)
	} else if complete {
		a.Notef("Everything is up to date")
	}
}
