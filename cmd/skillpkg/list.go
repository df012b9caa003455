package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the project's skills",
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			skills, err := p.List(cmd.Context())
			switch {
			case err != nil:
				return err
			case a.json:
				return a.JSON(skills)
			case len(skills) == 0:
				a.Notef("No skills yet. Add one with `skillpkg install SPEC`.")
				return nil
			}
			var rows [][]console.Styled
			always := 0
			for _, s := range skills {
				always += s.Tokens.Description
				status := console.Yellow(string(s.Status))
				if s.Status == client.StatusOK {
					status = console.Green(string(s.Status))
				}
				rows = append(rows, []console.Styled{console.Bold(s.Name), console.Plain(s.Version.String()), status,
					console.Plain(fmt.Sprintf("%d+%d", s.Tokens.Description, s.Tokens.Body)), console.Dim(notes(s))})
			}
			a.Table([]string{"NAME", "VERSION", "STATUS", "TOKENS", "NOTES"}, rows)
			a.Notef("About %d tokens are always in an agent's context; the second figure is added when a skill is used.", always)
			return nil
		}),
	}
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func notes(s client.Skill) string {
	var notes []string
	if from := s.Source(); from.Kind != lockfile.Registry {
		notes = append(notes, from.Location)
	}
	if s.As != "" {
		notes = append(notes, "as "+s.As)
	}
	if s.Patch != "" {
		notes = append(notes, "patched")
	}
	if !s.Direct {
		notes = append(notes, "dependency")
	}
	return strings.Join(notes, ", ")
}
