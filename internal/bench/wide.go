package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

// A cost is what one step took on one input.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// wide takes each step of a tour once on each input that matches only.
func wide(only string, tags int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if tags < 2 {
		return errors.New("-tags must be at least 2")
	}
	var tours []*tour
	for _, in := range inputs(tags) {
		if !pattern.MatchString(in.name) {
			continue
		}
		start, t := time.Now(), &tour{ctx: ctx, input: in, costs: map[string]cost{}}
		if failure := errors.Join(t.take(), t.close()); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", in.name, failure))
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", in.name, time.Since(start).Seconds())
		tours = append(tours, t)
	}
	if len(tours) == 0 {
		return fmt.Errorf("no input matches %q", only)
	}
	return errors.Join(reportWide(tours), err)
}

func reportWide(tours []*tour) error {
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
