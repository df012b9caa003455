package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A cost is what one step took on one input.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// takeTours takes each step of a tour once on each input that -only matches.
func (b *bench) takeTours(ctx context.Context, dir string) (err error) {
	var tours []*tour
	for _, in := range inputs(b.tags) {
		if !b.only.MatchString(in.name) || ctx.Err() != nil {
			continue
		}
		start, t := time.Now(), newTour(ctx, in)
		if failure := inNewFolder(dir, func(dir string) error {
			t.registry = newRegistry(b.bin, dir)
			return errors.Join(t.take(), t.Stop())
		}); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", in.name, failure))
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", in.name, time.Since(start).Seconds())
		tours = append(tours, t)
	}
	if len(tours) == 0 {
		return fmt.Errorf("no input matches %q", &b.only)
	}
	return errors.Join(reportTours(tours), err, ctx.Err())
}

func reportTours(tours []*tour) error {
	fmt.Println("One run of each: ms / CPU ms / peak MiB. For indexing, routes, pages and MCP calls, the last two are the server's,")
	fmt.Printf("with CPU in steps of 10 ms. Growth is in time, from %s to %s, which is 11×.\n\n", fewer, more)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var steps []string
	for _, t := range tours {
		fmt.Fprintf(table, "\t%s", t.name)
		if len(t.steps) > len(steps) {
			steps = t.steps
		}
	}
	fmt.Fprintln(table, "\tgrowth")
	for _, step := range steps {
		cells, times := []string{step}, map[string]float64{}
		for _, t := range tours {
			cell := "-"
			if c, ok := t.costs[step]; ok {
				cell, times[t.name] = fmt.Sprintf("%.0f/%d/%.0f", c.wall.Seconds()*1000, c.cpu.Milliseconds(), c.peakMiB), c.wall.Seconds()
			} else if slices.Contains(t.steps, step) {
				cell = "failed"
			}
			cells = append(cells, cell)
		}
		if times[fewer] > 0 && times[more] > 0 {
			cells = append(cells, fmt.Sprintf("%.1f×", times[more]/times[fewer]))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
