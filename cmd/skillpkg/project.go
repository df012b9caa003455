package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/settings"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// project returns the project that the working folder is in or, with -g, the user's own.
func (a *app) project() (*client.Project, error) { return a.open(client.Find) }

func (a *app) open(locate func(string, settings.Settings) (*client.Project, error)) (p *client.Project, err error) {
	if a.global {
		p, err = client.Global(a.settings)
	} else {
		p, err = locate(".", a.settings)
	}
	if err != nil {
		return nil, err
	}
	if p.Progress = a.Progress; a.CanAsk() {
		p.Asker = picker{a.Console}
	}
	return p, nil
}

// projectOrNew is project, but starts one in the working folder if there is none.
func (a *app) projectOrNew() (*client.Project, error) {
	p, err := a.project()
	if errors.Is(err, client.ErrNoProject) {
		return a.open(client.At)
	}
	return p, err
}

func (a *app) globalFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&a.global, "global", "g", false, "work on your own skills, for all projects")
}

// completeSkills completes the names of the project's skills.
func (a *app) completeSkills(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if p, err := a.project(); err == nil {
		if lock, err := p.Lock(); err == nil {
			for _, e := range lock.Entries {
				if !slices.Contains(args, e.Name) {
					names = append(names, cobra.CompletionWithDesc(e.Name, e.Version.String()))
				}
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// inProject makes a command's RunE out of work on the project.
func (a *app) inProject(work func(cmd *cobra.Command, p *client.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		p, err := a.project()
		if err != nil {
			return err
		}
		return work(cmd, p, args)
	}
}

func acceptFlag(cmd *cobra.Command, opts *client.Options) {
	cmd.Flags().BoolVar(&opts.Accept, "accept", false, "accept new versions that change signer or can do more than before")
	waiveFlags(cmd, &opts.Waive)
}

// changeFlags adds the flags of every command that changes a project.
func (a *app) changeFlags(cmd *cobra.Command, opts *client.Options) {
	offlineFlag(cmd, &opts.Offline)
	cmd.Flags().BoolVar(&opts.Force, "force", false, "move edited or hand-written folders that are in the way to a backup")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "check everything and show what would change, but change nothing")
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
}

func offlineFlag(cmd *cobra.Command, offline *bool) {
	cmd.Flags().BoolVar(offline, "offline", false, "use only the cache and the vendor folder")
}

func (a *app) printWarnings(warnings []client.Warning) {
	for _, w := range warnings {
		a.Warn(w.Err)
	}
}

func (a *app) printReport(r *client.Report, opts client.Options) error {
	a.printWarnings(r.Warnings)
	for _, c := range r.Accepted {
		if opts.Accept {
			a.Warn(fault.Detail(fmt.Errorf("accepted: %s", c.Summary), c.Details...))
		}
	}
	if a.json {
		return a.JSON(r)
	}
	counts := map[client.Action]int{}
	var rows [][]console.Styled
	for _, c := range r.Changes {
		counts[c.Action]++
		sign, version := console.Green("+"), c.Version
		switch c.Action {
		case client.Removed:
			sign = console.Red("-")
		case client.Updated:
			if sign = console.Yellow("~"); c.From != c.Version {
				version = c.From + " -> " + c.Version
			}
		}
		if c.As != "" {
			version += " as " + c.As
		}
		if c.Patched {
			version += " (patched)"
		}
		rows = append(rows, []console.Styled{sign, console.Bold(c.Name), console.Plain(version)})
	}
	a.Table(nil, rows)
	for _, b := range r.Backups {
		a.Printf("Moved %s to %s", b.From, console.Bold(b.To))
	}
	var parts []string
	counts[client.Restored] += counts[client.Added]
	for _, action := range []client.Action{client.Restored, client.Updated, client.Removed} {
		if n := counts[action]; n > 0 {
			parts = append(parts, string(action)+" "+console.Count(n, "skill"))
		}
	}
	switch summary := strings.Join(parts, ", "); {
	case summary == "":
		a.Notef("Up to date: %s", console.Count(r.Skills, "skill"))
	case opts.DryRun:
		a.Notef("Dry run: would have %s", summary)
	default:
		a.Notef("%s in %s", strings.ToUpper(summary[:1])+summary[1:], strings.Join(r.Folders, ", "))
	}
	if r.Vendor != "" && !opts.DryRun {
		a.Notef("Vendored %s in %s/", console.Count(r.Skills, "skill"), r.Vendor)
	}
	return nil
}
