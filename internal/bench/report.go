package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// quantile returns, in milliseconds, the time that the share q of times lies below.
func quantile(times []time.Duration, q float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(q*float64(len(sorted)-1)+0.5)].Seconds() * 1000
}

func report(out io.Writer, results []result) error {
	medians := map[string]float64{}
	for _, r := range results {
		medians[r.name] = quantile(r.wall, 0.5)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tmedian ms\tmiddle half\tleast\tCPU ms\tpeak MiB\tagainst its baseline")
	for _, r := range results {
		peak, against := "needs GNU time", ""
		if r.peakKiB > 0 {
			peak = fmt.Sprintf("%.1f", float64(r.peakKiB)/1024)
		}
		if base, ok := medians[r.baseline]; ok {
			against = fmt.Sprintf("%.2f× %s (%+.1f ms)", medians[r.name]/base, r.baseline, medians[r.name]-base)
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f-%.1f\t%.1f\t%.1f\t%s\t%s\n", r.name, medians[r.name],
			quantile(r.wall, 0.25), quantile(r.wall, 0.75), quantile(r.wall, 0), quantile(r.cpu, 0.5), peak, against)
	}
	return table.Flush()
}
