package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

func (a *app) searchCommand() *cobra.Command {
	var q api.SearchQuery
	var page int
	var signed, runsCode bool
	categories := strings.Join(skill.Categories(), ", ")
	cmd := &cobra.Command{
		Use:   "search [WORD]...",
		Short: "Find skills by name, keywords or the task at hand",
		Example: `  skillpkg search summarise a ledger
  skillpkg search pdf --license MIT --runs-code=false
  skillpkg search --namespace finance --page 2`,
		RunE: func(cmd *cobra.Command, words []string) error {
			switch {
			case q.Limit < 1:
				return fault.Usage.New("--limit must be at least 1")
			case page < 1:
				return fault.Usage.New("--page must be at least 1")
			case page-1 > math.MaxInt32/q.Limit:
				return fault.Usage.New("--page %d is past the end of any registry", page)
			case q.Category != "" && !slices.Contains(skill.Categories(), strings.ToLower(q.Category)):
				return fault.Usage.New("--category %q is not one of %s", q.Category, categories)
			}
			if cmd.Flags().Changed("signed") {
				q.Signed = &signed
			}
			if cmd.Flags().Changed("runs-code") {
				q.RunsCode = &runsCode
			}
			q.Text, q.Offset = strings.Join(words, " "), (page-1)*q.Limit
			registry, err := a.connect(q.Namespace)
			if err != nil {
				return err
			}
			results, err := registry.Find(cmd.Context(), q)
			if err != nil {
				return err
			}
			if results.Incomplete {
				a.Warn(fault.Hint(errIncomplete, "try again in a moment; installs are not affected"))
			}
			if a.json {
				return a.JSON(results.Hits)
			}
			if len(results.Hits) == 0 {
				a.explainNoHits(q, results, registry.Token == "")
				return nil
			}
			if results.Suggestion != "" {
				a.Notef("Did you mean %q? Its results are included.", results.Suggestion)
			}
			a.printHits(results.Hits)
			if end := q.Offset + len(results.Hits); end < results.Total {
				a.Notef("%d to %d of %d; --page %d has more.", q.Offset+1, end, results.Total, page+1)
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.Namespace, "namespace", "", "only skills in this `NAMESPACE`")
	flags.StringVar(&q.Category, "category", "", "only skills of this `CATEGORY`: "+categories)
	flags.StringVar(&q.License, "license", "", "only skills under this `LICENCE`, such as MIT")
	flags.BoolVar(&signed, "signed", false, "only skills that their publisher signed (=false: only the others)")
	flags.BoolVar(&runsCode, "runs-code", false, "only skills that run code (=false: only the others)")
	flags.IntVar(&q.Limit, "limit", 20, "show at most `N` skills on a page")
	flags.IntVar(&page, "page", 1, "the `NUMBER` of the page to show")
	a.globalFlag(cmd)
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

var errIncomplete = errors.New("these results are incomplete: the registry is building its search index")

func (a *app) explainNoHits(q api.SearchQuery, results *api.SearchResults, anonymous bool) {
	if results.Total > 0 {
		a.Notef("The last page is %d.", (results.Total-1)/q.Limit+1)
		return
	}
	if q == (api.SearchQuery{Text: q.Text, Limit: q.Limit, Offset: q.Offset}) {
		a.Notef("No skill matches %q.", q.Text)
	} else {
		a.Notef("No skill matches %q with these filters.", q.Text)
	}
	if results.Suggestion != "" {
		a.Notef("Did you mean %q?", results.Suggestion)
	}
	others := func(flag, chosen string, counts []api.Count) {
		var values []string
		for _, c := range counts[:min(len(counts), 5)] {
			values = append(values, fmt.Sprintf("%s (%d)", c.Value, c.Count))
		}
		if chosen != "" && values != nil {
			a.Notef("With another %s: %s.", flag, strings.Join(values, ", "))
		}
	}
	others("--namespace", q.Namespace, results.Counts.Namespaces)
	others("--category", q.Category, results.Counts.Categories)
	others("--license", q.License, results.Counts.Licenses)
	if anonymous {
		a.Notef("No token was sent, so only public namespaces were searched.")
	}
}

// printHits gives a person snippets, and a pipe one line a skill.
func (a *app) printHits(hits []api.Hit) {
	if !a.OnTerminal() {
		var rows [][]console.Styled
		for _, hit := range hits {
			description := hit.Description
			for _, remark := range remarksOn(hit) {
				description = "(" + remark + ") " + description
			}
			rows = append(rows, []console.Styled{console.Bold(hit.Name), console.Plain(hit.Version), console.Plain(description)})
		}
		a.Table(nil, rows)
		return
	}
	for _, hit := range hits {
		labels := []string{hit.Category, hit.License}
		if hit.Signed {
			labels = append(labels, "signed")
		}
		if hit.RunsCode {
			labels = append(labels, "runs code")
		}
		labels = slices.DeleteFunc(labels, func(label string) bool { return label == "" })
		a.Printf("%s %s  %s", console.Bold(hit.Name), hit.Version, console.Dim(strings.Join(labels, " · ")))
		var snippet []console.Styled
		for _, span := range hit.Snippet {
			look := console.Plain
			if span.Match {
				look = console.Yellow
			}
			snippet = append(snippet, look(span.Text))
		}
		a.Paragraph(snippet...)
		for _, remark := range remarksOn(hit) {
			a.Paragraph(console.Dim(remark))
		}
	}
}

func remarksOn(hit api.Hit) (remarks []string) {
	if shown := hit.Copies[:min(len(hit.Copies), 3)]; len(shown) > 0 {
		also := "also " + strings.Join(shown, ", ")
		if more := hit.CopyCount - len(shown); more > 0 {
			also += fmt.Sprintf(" and %d more", more)
		}
		remarks = append(remarks, also)
	}
	if hit.Deprecated != "" {
		remarks = append(remarks, "deprecated: "+hit.Deprecated)
	}
	return remarks
}
