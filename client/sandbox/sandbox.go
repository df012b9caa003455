// Package sandbox confines a skill's command to what its [permissions] name,
// with bubblewrap on Linux and sandbox-exec on macOS.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// The failures that callers tell apart.
var (
	ErrUnavailable = errors.New("no sandbox")
	ErrForbidden   = errors.New("permissions")
)

// A Policy says what a command may reach. Its paths are absolute.
type Policy struct {
	Dir     string // the skill's folder, where the command starts
	Project string // what the declared paths are relative to
	skill.Permissions

	Protected []string // never written, like the project's dot folders and skillpkg's files
	Private   []string // never read either
}

// WarmUp does ahead of time what the first Command would wait for.
func WarmUp() {
	if runtime.GOOS == "linux" {
		canSize()
	}
}

// Command returns the confined command. tmp is an empty folder of the caller's.
func (p Policy) Command(ctx context.Context, argv []string, tmp string) (*exec.Cmd, error) {
	tool, err := findTool()
	if err != nil {
		return nil, err
	}
	v, err := p.view()
	if err != nil {
		return nil, err
	}
	search := v.searchPath()
	program, err := v.lookPath(argv[0], search)
	if err != nil {
		return nil, err
	}
	var args []string
	if runtime.GOOS == "darwin" {
		tmp = resolve(tmp)
		args = v.seatbelt(tmp)
	} else {
		tmp, args = "/tmp", v.bubblewrap(canSize())
	}
	cmd := exec.CommandContext(ctx, tool, append(append(args, "--", program), argv[1:]...)...)
	cmd.Dir, cmd.Env = v.dir, p.environ(v.project, "PATH="+strings.Join(search, ":"), "HOME="+tmp, "TMPDIR="+tmp)
	return cmd, nil
}

// Unconfined returns the command with no sandbox. Only its environment is limited.
func (p Policy) Unconfined(ctx context.Context, argv []string, tmp string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	env := append(inherit("PATH", "HOME", "USERPROFILE", "PATHEXT"), "TMPDIR="+tmp, "TEMP="+tmp, "TMP="+tmp)
	cmd.Dir, cmd.Env = p.Dir, p.environ(p.Project, env...)
	return cmd
}

func (p Policy) environ(project string, env ...string) []string {
	env = append(env, "LANG=C.UTF-8", "PYTHONUTF8=1", "SKILLPKG_PROJECT="+project)
	env = append(env, inherit("PYENV_VERSION", "RBENV_VERSION")...) // these only pick the interpreter
	return append(env, inherit(p.Env...)...)
}

func inherit(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func findTool() (string, error) {
	name := map[string]string{"linux": "bwrap", "darwin": "/usr/bin/sandbox-exec"}[runtime.GOOS]
	if name == "" {
		return "", fmt.Errorf("%w is supported on %s", ErrUnavailable, runtime.GOOS)
	}
	tool, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%w: %s is not installed", ErrUnavailable, name)
	}
	return tool, nil
}

// Probe tries the sandbox, which a container or a kernel setting may forbid
// even where it is installed. Its error is an ErrUnavailable.
func Probe(ctx context.Context) error {
	tool, err := findTool()
	if err != nil {
		return err
	}
	args := []string{"--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"}
	if runtime.GOOS == "darwin" {
		args = []string{"-p", "(version 1)(allow default)"}
	}
	if out, err := exec.CommandContext(ctx, tool, append(args, "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s does not work here: %s", ErrUnavailable, filepath.Base(tool), strings.TrimSpace(string(out)))
	}
	return nil
}
