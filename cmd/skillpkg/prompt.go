package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/prompt"
	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

func (a *app) promptCommand() *cobra.Command {
	var profile, typedFormat string
	var budget int
	cmd := &cobra.Command{
		Use:   "prompt",
		Short: "Print the installed skills for an agent's system prompt",
		Long: `Print the installed, verified skills for an agent's system prompt, one line each.

The token cost goes to stderr. To meet a --budget, long descriptions are cut
first, and then skills are left out, dependencies before the rest.`,
		Example: "  skillpkg prompt --profile reviewer --format markdown --budget 2000",
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			start, format := time.Now(), prompt.Format(strings.ToLower(typedFormat))
			if a.json {
				format = prompt.JSON
			}
			if !slices.Contains([]prompt.Format{prompt.XML, prompt.Markdown, prompt.JSON}, format) || budget < 0 {
				return fault.Usage.New("--format is xml, markdown or json, and --budget a number of tokens")
			}
			shelf, err := p.Verified(cmd.Context(), profile)
			if err != nil {
				return err
			}
			a.printWarnings(shelf.Warnings)
			skills, err := shelf.Describe(cmd.Context())
			if err != nil {
				return err
			}
			if budget > 0 {
				skills = a.fit(skills, format, budget)
			}
			text := prompt.Render(skills, format)
			a.Text(text)
			event := usage.Event{Kind: usage.List, Profile: profile, Outcome: usage.OK, Tokens: skill.Tokens(text), Duration: time.Since(start)}
			a.Notef("%s, about %d tokens", console.Count(len(skills), "skill"), event.Tokens)
			for _, s := range skills {
				event.Offered = append(event.Offered, s.Release)
			}
			if len(skills) > 0 {
				if err := p.Record(event); err != nil {
					a.Warn(err)
				}
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&typedFormat, "format", string(prompt.XML), "the `FORMAT`: xml, markdown or json")
	cmd.Flags().IntVar(&budget, "budget", 0, "spend at most about this many `TOKENS`")
	cmd.Flags().StringVar(&profile, "profile", client.AgentProfile, "list what the profile with this `NAME` may see")
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) fit(skills []prompt.Skill, format prompt.Format, budget int) []prompt.Skill {
	fitted, shortened := prompt.Fit(skills, format, budget)
	if shortened > 0 {
		a.Warn(fmt.Errorf("cut %s to fit the budget", console.Count(shortened, "description")))
	}
	var names []string
	for _, s := range skills[len(fitted):] {
		names = append(names, s.Name)
	}
	if len(names) > 0 {
		a.Warn(fmt.Errorf("left out %s to fit the budget: %s", console.Count(len(names), "skill"), strings.Join(names, ", ")))
	}
	return fitted
}
