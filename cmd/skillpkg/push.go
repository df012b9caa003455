package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push oci://HOST/PREFIX [NAME]...",
		Short: "Copy locked skills, with their signatures, to any OCI registry",
		Long: `Copy the named skills and what they need, or else every locked skill, to
HOST/PREFIX/NAMESPACE/NAME:VERSION, with Docker's credentials. Each is verified
first, and a version that is there with other bytes is an error.`,
		Example: "  skillpkg push oci://ghcr.io/acme/skills finance/summary",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, args []string) error {
			report, err := p.Push(cmd.Context(), args[0], args[1:])
			if err != nil {
				return err
			}
			if a.printWarnings(report.Warnings); a.json {
				return a.JSON(report.Skills)
			}
			return a.printPushed(report)
		}),
	}
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printPushed(report *client.PushReport) error {
	rules, err := manifest.EncodeRules(report.Trust)
	if err != nil {
		return err
	}
	var rows [][]console.Styled
	var signed, unsigned []string
	for _, s := range report.Skills {
		result := console.Green("pushed")
		if s.Existed {
			result = console.Dim("was there")
		}
		rows = append(rows, []console.Styled{console.Bold(s.Name), console.Plain(s.Version), result, console.Plain(s.Spec)})
		if s.Named && s.Unsigned {
			unsigned = append(unsigned, s.Spec)
		} else if s.Named {
			signed = append(signed, s.Spec)
		}
	}
	a.Table([]string{"NAME", "VERSION", "RESULT", "AT"}, rows)
	if len(report.Trust) > 0 {
		a.Notef("")
		a.Notef("To trust them in another project, add to its %s:", manifest.FileName)
		for line := range strings.Lines(string(rules)) {
			a.Notef("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	a.Notef("")
	a.Notef("To install them from there:")
	if len(unsigned) > 0 {
		a.Notef("  skillpkg install --allow-unsigned %s", strings.Join(unsigned, " "))
	}
	if len(signed) > 0 {
		a.Notef("  skillpkg install %s", strings.Join(signed, " "))
	}
	return nil
}
