package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) statsCommand() *cobra.Command {
	var profile string
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show which skills earn their place",
		Long: `Show, for each skill and version, what the local log says of its use.

The log sees prompt, mcp and run. It cannot see an agent that reads a skill's
folder by itself.`,
		Args: cobra.NoArgs,
		RunE: a.inProject(func(_ *cobra.Command, p *client.Project, _ []string) error {
			stats, err := p.Stats(profile)
			if err != nil || a.json {
				return a.jsonUnless(err, stats)
			}
			var rows [][]console.Styled
			for _, s := range stats.Skills {
				if s.Used() || s.Approved.Of > 0 {
					rows = append(rows, statsRow(s))
				}
			}
			if len(rows) > 0 {
				a.Table([]string{"NAME", "VERSION", "OFFERED", "LOADED", "RUNS", "SUCCESS", "VALID", "APPROVED", "MEDIAN", "TOKENS", "8 WEEKS"}, rows)
			} else {
				a.Notef("No loads or runs are logged yet; `skillpkg mcp` and `skillpkg run` log them.")
			}
			if len(stats.NeverUsed) > 0 {
				a.Printf("Never used: %s", strings.Join(stats.NeverUsed, ", "))
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&profile, "profile", "", "count only the profile with this `NAME`")
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func statsRow(s *usage.Stats) []console.Styled {
	median := "-"
	if s.MedianMillis > 0 {
		median = fmt.Sprintf("%.0fms", s.MedianMillis)
	}
	loaded := strconv.Itoa(s.Loads)
	if s.Offered > 0 {
		loaded += " (" + percent(s.Loaded) + ")"
	}
	row := []console.Styled{console.Bold(s.Name)}
	for _, cell := range []string{s.Version, strconv.Itoa(s.Offered), loaded, strconv.Itoa(s.Succeeded.Of),
		percent(s.Succeeded), percent(s.ValidOutput), percent(s.Approved), median, strconv.Itoa(s.Tokens), sparkline(s.Trend[:])} {
		row = append(row, console.Plain(cell))
	}
	return row
}

func percent(r usage.Rate) string {
	if r.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d%%", 100*r.Count/r.Of)
}

func sparkline(counts []int) (line string) {
	bars, most := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(counts))
	for _, n := range counts {
		line += string(bars[(n*(len(bars)-1)+most-1)/most])
	}
	return line
}
