package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// quantile returns, in milliseconds, the time that the share q of times lies below.
func quantile(times []time.Duration, q float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(q*float64(len(sorted)-1)+0.5)].Seconds() * 1000
}

func mediansOf(results []result) map[string]float64 {
	medians := map[string]float64{}
	for _, r := range results {
		medians[r.name] = quantile(r.wall, 0.5)
	}
	return medians
}

func report(out io.Writer, results []result) error {
	medians := mediansOf(results)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tmedian ms\tmiddle half\tleast\tCPU ms\tpeak MiB\tagainst its baselines")
	for _, r := range results {
		peak, against := "needs GNU time", []string{}
		if r.peakKiB > 0 {
			peak = fmt.Sprintf("%.1f", float64(r.peakKiB)/1024)
		}
		for _, name := range r.baselines {
			switch base, ok := medians[name]; {
			case ok && medians[r.name] < base:
				against = append(against, fmt.Sprintf("%.2f× as fast as %s", base/medians[r.name], name))
			case ok:
				against = append(against, fmt.Sprintf("%.2f× the time of %s (%+.1f ms)", medians[r.name]/base, name, medians[r.name]-base))
			}
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f-%.1f\t%.1f\t%.1f\t%s\t%s\n", r.name, medians[r.name],
			quantile(r.wall, 0.25), quantile(r.wall, 0.75), quantile(r.wall, 0), quantile(r.cpu, 0.5), peak, strings.Join(against, "; "))
	}
	return table.Flush()
}
