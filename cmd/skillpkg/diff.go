package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/diff"
)

func (a *app) diffCommand() *cobra.Command {
	var opts client.DiffOptions
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff NAME [A [B]]",
		Short: "Show what changed between two versions of a skill, or your edits",
		Long: `Show the changes from version A to version B. A range stands for its newest version.

With only A, show the changes from the locked version to A. With neither, show
your edits to the installed skill, saved in a patch or not.`,
		Example: `  skillpkg diff finance/summary 1.0.0 2.1.0
  skillpkg diff finance/summary latest --stat
  skillpkg diff finance/summary`,
		Args:              cobra.RangeArgs(1, 3),
		ValidArgsFunction: a.completeOneSkill,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Name, opts.Versions, opts.Registry = args[0], args[1:], a.registry
			a.settings.Registry = cmp.Or(a.settings.Registry, a.registry)
			p, err := a.project()
			if errors.Is(err, client.ErrNoProject) && len(opts.Versions) == 2 {
				p, err = a.open(client.At)
			}
			if err != nil {
				return err
			}
			d, err := p.Diff(cmd.Context(), opts)
			if err != nil {
				return err
			}
			if a.printWarnings(d.Warnings); a.json {
				return a.JSON(d)
			}
			a.printDiff(d, stat)
			return nil
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the changed files, without their lines")
	offlineFlag(cmd, &opts.Offline)
	a.globalFlag(cmd)
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printDiff(d *client.Diff, stat bool) {
	for _, need := range d.Dependencies {
		switch {
		case need.From == "":
			a.Printf("dependency added: %s %s", console.Bold(need.Name), need.To)
		case need.To == "":
			a.Printf("dependency removed: %s %s", console.Bold(need.Name), need.From)
		default:
			a.Printf("dependency changed: %s %s -> %s", console.Bold(need.Name), need.From, need.To)
		}
	}
	looks := map[diff.Kind]func(string) console.Styled{
		diff.Keep: console.Plain, diff.Insert: console.Green, diff.Delete: console.Red,
		diff.FileHeader: console.Bold, diff.HunkHeader: console.Cyan, diff.Note: console.Dim,
	}
	var rows [][]console.Styled
	var additions, deletions int
	for _, f := range d.Files {
		additions, deletions = additions+f.Additions, deletions+f.Deletions
		if stat {
			rows = append(rows, statRow(f))
			continue
		}
		var lines []console.Styled
		for _, line := range f.Unified() {
			lines = append(lines, looks[line.Kind](line.Text))
		}
		a.Listing(lines)
	}
	a.Table(nil, rows)
	if len(d.Files)+len(d.Dependencies) == 0 {
		a.Notef("%s %s -> %s: no changes", d.Name, d.From, d.To)
	} else {
		a.Notef("%s %s -> %s: %s changed, +%d -%d", d.Name, d.From, d.To, console.Count(len(d.Files), "file"), additions, deletions)
		a.printBump(d)
	}
}

// printBump writes to stderr, so that stdout stays a patch.
func (a *app) printBump(d *client.Diff) {
	a.Notef("smallest honest bump: %s", console.Bold(d.Bump.Smallest.String()))
	for _, reason := range d.Bump.Reasons {
		a.Notef("  %s", reason.String())
	}
	if d.Bump.TooSmall {
		a.Warn(fmt.Errorf("%s -> %s is a smaller step than %s", d.From, d.To, d.Bump.Smallest))
	}
}

func statRow(f diff.File) []console.Styled {
	status := string(f.Status)
	if f.Status == diff.Edited && f.Old.Executable != f.New.Executable {
		status += ", " + string(diff.ModeChanged)
	}
	row := []console.Styled{console.Plain(f.Path), console.Dim(status)}
	if f.Binary {
		return append(row, console.Dim("binary"))
	}
	return append(row, console.Green(fmt.Sprint("+", f.Additions)), console.Red(fmt.Sprint("-", f.Deletions)))
}
