package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// newProject is newTrial, and `skillpkg init` for one agent with these flags.
func newProject(ctx context.Context, parent, skillpkg string, flags ...string) (*trial, error) {
	t, err := newTrial(ctx, parent)
	if err == nil {
		_, err = t.run(append([]string{skillpkg, "init", "--agent", "claude-code"}, flags...)...)
	}
	return t, err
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

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
