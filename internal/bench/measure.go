package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A trial is the folders of one run. They stay until the benchmark ends: on
// ext4, deleting many files slows the creation of the next ones.
type trial struct {
	ctx     context.Context
	dir     string
	project string
	env     []string
}

func newTrial(ctx context.Context, parent string) (*trial, error) {
	dir, err := os.MkdirTemp(parent, "trial-")
	if err != nil {
		return nil, err
	}
	home := filepath.Join(dir, "home")
	t := &trial{ctx: ctx, dir: dir, project: filepath.Join(dir, "project"), env: rig.Env(home)}
	if err := os.Mkdir(home, 0o755); err != nil {
		return nil, err
	}
	return t, os.Mkdir(t.project, 0o755)
}

func (t *trial) copyFrom(dir string, names ...string) error {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(t.project, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// An outcome is what one command printed and took.
type outcome struct {
	output    string
	wall, cpu time.Duration
}

func (t *trial) run(command ...string) (outcome, error) {
	cmd := exec.CommandContext(t.ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = t.project, t.env
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if err != nil {
		return outcome{}, fmt.Errorf("%s: %w\n%s", command[0], err, out)
	}
	return outcome{string(out), wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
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

// peakWrapper is GNU time, or nothing without it. Linux would count this program's memory into a direct child's peak.
var peakWrapper = sync.OnceValue(func() []string {
	if exec.Command("time", "-f", "%M", "true").Run() != nil {
		return nil
	}
	return []string{"time", "-f", peakMarker + "%M"}
})

const peakMarker = "\npeak KiB "

// peakKiB is 0 unless the command ran behind peakWrapper.
func (o outcome) peakKiB() int {
	_, rest, _ := strings.Cut(o.output, peakMarker)
	return int(number(strings.Fields(rest), 0))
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
