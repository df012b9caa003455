package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) searchCommand() *cobra.Command {
	var namespace string
	var limit int
	cmd := &cobra.Command{
		Use:   "search [WORD]...",
		Short: "Find skills by name, keywords or the task at hand",
		Example: `  skillpkg search summarise a ledger
  skillpkg search --namespace finance`,
		RunE: func(cmd *cobra.Command, words []string) error {
			if limit < 1 {
				return fault.Usage.New("--limit must be at least 1")
			}
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			query := strings.Join(words, " ")
			results, err := registry.Search(cmd.Context(), query, namespace, limit)
			if err != nil {
				return err
			}
			if a.json {
				return a.JSON(results.Hits)
			}
			if len(results.Hits) == 0 {
				a.Notef("No skill matches %q.", query)
				if registry.Token == "" {
					a.Notef("No token was sent, so only public namespaces were searched.")
				}
				return nil
			}
			if results.Suggestion != "" {
				a.Notef("Including results for %q.", results.Suggestion)
			}
			var rows [][]console.Styled
			for _, hit := range results.Hits {
				description := hit.Description
				if len(hit.Copies) > 0 {
					description = "(also " + strings.Join(hit.Copies, ", ") + ") " + description
				}
				if hit.Deprecated != "" {
					description = "(deprecated: " + hit.Deprecated + ") " + description
				}
				rows = append(rows, []console.Styled{console.Bold(hit.Name), console.Plain(hit.Version), console.Plain(description)})
			}
			a.Table([]string{"NAME", "VERSION", "DESCRIPTION"}, rows)
			if results.Total > len(rows) {
				a.Notef("%d of %d shown; raise --limit for more.", len(rows), results.Total)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&namespace, "namespace", "", "search only this `namespace`")
	cmd.Flags().IntVar(&limit, "limit", 20, "the most skills to show")
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
