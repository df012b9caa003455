package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A demo runs real commands and shows them. After the first error it runs
// and shows no more, so that the story reads without checks.
type demo struct {
	ctx      context.Context
	dir      string // temporary; it holds everything
	project  string
	registry *rig.Registry
	env      []string // more variables for skillpkg
	err      error
}

func (d *demo) check(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *demo) say(format string, args ...any) {
	if d.err == nil {
		fmt.Printf(format+"\n", args...)
	}
}

func (d *demo) chapter(title string) { d.say("\n== %s", title) }

func (d *demo) comment(format string, args ...any) { d.say("\n# "+format, args...) }

func (d *demo) prompt(program string, args ...string) {
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = strconv.Quote(arg)
		}
		program += " " + arg
	}
	d.say("$ %s", program)
}

// skillpkg runs the client in the project, and checks its exit code.
func (d *demo) skillpkg(wantCode int, args ...string) {
	if d.err != nil {
		return
	}
	d.prompt("skillpkg", args...)
	cmd := exec.CommandContext(d.ctx, filepath.Join(d.registry.Bin, "skillpkg"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.project, os.Stdout, os.Stdout
	cmd.Env = slices.Concat(rig.Env(filepath.Join(d.dir, "home")), d.env, []string{"TERM=" + os.Getenv("TERM"), "NO_COLOR=" + os.Getenv("NO_COLOR")})
	if err := cmd.Run(); cmd.ProcessState == nil {
		d.check(err)
	} else if code := cmd.ProcessState.ExitCode(); code != wantCode {
		d.check(fmt.Errorf("skillpkg %s ended with exit code %d, not %d", args[0], code, wantCode))
	}
}

func (d *demo) cat(name string) {
	content, err := os.ReadFile(filepath.Join(d.project, name))
	d.check(err)
	d.comment("%s:", name)
	d.say("%s", strings.TrimSpace(string(content)))
}

func (d *demo) files(dir string) {
	tree, err := rig.ReadTree(filepath.Join(d.project, dir))
	d.check(err)
	d.comment("The files in %s:", dir)
	d.say("%s", strings.Join(slices.Sorted(maps.Keys(tree)), "\n"))
}

// writesNothing checks that the project is the same after step as before.
func (d *demo) writesNothing(step func()) {
	before, err := rig.Snapshot(d.project)
	d.check(err)
	step()
	after, err := rig.Snapshot(d.project)
	d.check(err)
	if diff := before.Diff(after); diff != "" {
		d.check(fmt.Errorf("the project changed:\n%s", diff))
	}
}
