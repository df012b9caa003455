package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// compareClients times skillpkg's commands beside their peers and floors.
func (b *bench) compareClients(ctx context.Context, dir string) (err error) {
	w := &workload{dir: dir, registry: newRegistry(b.bin, dir)}
	defer func() { err = errors.Join(err, w.registry.Stop()) }()
	if err := w.prepare(ctx); err != nil {
		return err
	}
	chosen := choose(contenders(w), &b.only)
	if len(chosen) == 0 {
		return fmt.Errorf("no contender matches %q", &b.only)
	}
	fmt.Printf("%s\n%d runs of each, in turn, after a warm-up; every install's files are checked\n\n", w.description, b.runs)
	chosen = slices.DeleteFunc(chosen, func(c contender) bool {
		_, err := exec.LookPath(c.command[0])
		if err != nil {
			fmt.Printf("missing: %s (see `make peers`)\n", c.name)
		}
		return err != nil
	})
	results, err := measure(ctx, w, chosen, b.runs)
	if err != nil {
		return err
	}
	return errors.Join(report(os.Stdout, results), reportFloor(os.Stdout, w, results))
}

func choose(all []contender, pattern *regexp.Regexp) []contender {
	wanted := map[string]bool{}
	for _, c := range all {
		if pattern.MatchString(c.name) {
			for _, name := range append(c.baselines, c.name) {
				wanted[name] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(c contender) bool { return !wanted[c.name] })
}

// once runs c's command, behind the wrapper if there is one, and checks what it installed.
func once(ctx context.Context, w *workload, c contender, wrapper ...string) (outcome, error) {
	t, err := newTrial(ctx, w.dir)
	if err == nil && c.prepare != nil {
		err = c.prepare(t)
	}
	if err != nil {
		return outcome{}, err
	}
	o, err := t.run(slices.Concat(wrapper, c.command)...)
	if err != nil || c.installs == "" {
		return o, err
	}
	got, err := rig.ReadTree(filepath.Join(t.project, c.installs))
	if c.loosely {
		got = matchContent(w.want, got)
	}
	if diff := w.want.Diff(got); err == nil && diff != "" {
		err = fmt.Errorf("it did not install the files:\n%.1000s", diff)
	}
	return o, err
}

// matchContent returns the files of want whose content is somewhere in got.
func matchContent(want, got rig.Tree) rig.Tree {
	sum := func(description string) string { return strings.Fields(description)[0] }
	have := map[string]bool{}
	for _, description := range got {
		have[sum(description)] = true
	}
	matched := maps.Clone(want)
	maps.DeleteFunc(matched, func(_, description string) bool { return !have[sum(description)] })
	return matched
}

// A result is a contender's measurements.
type result struct {
	contender
	wall, cpu []time.Duration
	peakKiB   int // 0 if unknown
}

// measure takes the contenders in turn, so that a noisy moment hits them all.
func measure(ctx context.Context, w *workload, all []contender, runs int) ([]result, error) {
	results := make([]result, len(all))
	for round := range runs + 1 {
		for i, c := range all {
			o, err := once(ctx, w, c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			if r := &results[i]; round > 0 {
				r.contender, r.wall, r.cpu = c, append(r.wall, o.wall), append(r.cpu, o.cpu)
			}
		}
	}
	return results, measureMemory(ctx, w, results)
}

// measureMemory notes the highest peak of three more runs, if GNU time is there.
func measureMemory(ctx context.Context, w *workload, results []result) error {
	if peakWrapper() == nil {
		return nil
	}
	for i := range 3 * len(results) {
		r := &results[i%len(results)]
		o, err := once(ctx, w, r.contender, peakWrapper()...)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		r.peakKiB = max(r.peakKiB, o.peakKiB())
	}
	return nil
}
