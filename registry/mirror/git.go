package mirror

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/config"
)

func (m *Mirror) listWithGit(ctx context.Context) (map[string]string, error) {
	out, err := m.git(ctx, "ls-remote", "origin", "HEAD", "refs/tags/*")
	targets := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if target, name, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok && !strings.HasSuffix(name, "^{}") {
			targets[name] = target
		}
	}
	return targets, err
}

func (m *Mirror) fetchWithGit(ctx context.Context, specs []config.RefSpec) error {
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules", "origin"}
	for _, spec := range specs {
		args = append(args, spec.String())
	}
	_, err := m.git(ctx, args...)
	return err
}

// git runs the git binary in the mirror, which need not exist, with no way to prompt.
func (m *Mirror) git(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	// These would point git at another repository than the mirror.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+m.Dir, "LC_ALL=C", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	// Settings go in the environment, because any user can read a command line.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, setting := range [][2]string{
		{"remote.origin.url", m.Remote.full},
		{"fetch.unpackLimit", "1"},
		{"gc.autoDetach", "false"},
		{"maintenance.autoDetach", "false"},
	} {
		n := strconv.Itoa(count)
		cmd.Env = append(cmd.Env, "GIT_CONFIG_KEY_"+n+"="+setting[0], "GIT_CONFIG_VALUE_"+n+"="+setting[1])
		count++
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	cmd.WaitDelay = time.Second
	detach(cmd)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// The first line that is no warning has the cause; advice follows it.
		for line := range strings.Lines(string(exit.Stderr)) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(strings.ToLower(line), "warning:") {
				if strings.Contains(line, "terminal prompts disabled") {
					line = "it asks for credentials, or does not exist"
				}
				return nil, errors.New(strings.TrimPrefix(line, "fatal: "))
			}
		}
	}
	return out, err
}
