package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Git runs git in dir, as a fixed author at the given time, and returns its output.
func Git(dir string, now time.Time, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, Env(os.DevNull)
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Samples", role+"_EMAIL=samples@example.com", role+"_DATE="+now.UTC().Format(time.RFC3339))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w\n%s", strings.Join(args, " "), dir, err, &stderr)
	}
	return string(out), nil
}

// Release commits all of dir, which it makes a repository if need be, and
// puts the tags on that commit, moving any that exist.
func Release(dir string, now time.Time, tags ...string) error {
	steps := [][]string{
		{"init", "-q", "-b", "main", "--template="},
		{"add", "-A", "-f"},
		{"commit", "-q", "--allow-empty", "-m", strings.TrimSpace("Release " + strings.Join(tags, ", "))},
	}
	for _, tag := range tags {
		steps = append(steps, []string{"tag", "-f", tag})
	}
	for _, args := range steps {
		if _, err := Git(dir, now, args...); err != nil {
			return err
		}
	}
	return nil
}

// FileURL returns the URL of the repository at an absolute path.
func FileURL(dir string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
}
