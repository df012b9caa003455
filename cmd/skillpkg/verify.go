package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) verifyCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check every signature, and every installed byte against the lockfile",
		Args:  cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			v, err := p.Verify(cmd.Context(), offline)
			if err != nil {
				return err
			}
			a.printWarnings(v.Warnings)
			if a.json {
				return cmp.Or(a.JSON(v.Skills), v.Err())
			}
			var rows [][]console.Styled
			for _, s := range v.Skills {
				verdict := console.Red("FAILED")
				if s.OK {
					verdict = console.Green("ok")
				}
				rows = append(rows, []console.Styled{console.Bold(s.Name), console.Plain(s.Version), verdict, console.Dim(cmp.Or(strings.Join(s.Signers, ", "), "unsigned"))})
			}
			a.Table([]string{"NAME", "VERSION", "RESULT", "SIGNED BY"}, rows)
			if v.Err() == nil {
				a.Notef("Verified %s", console.Count(len(v.Skills), "skill"))
			}
			return v.Err()
		}),
	}
	offlineFlag(cmd, &offline)
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
