package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// startRegistry starts a registry with the named samples, until the test ends.
func startRegistry(t *testing.T, sampleNames ...string) *rig.Registry {
	t.Helper()
	r := &rig.Registry{Bin: binaries(t), Data: t.TempDir()}
	check(t, r.Start())
	t.Cleanup(func() { check(t, r.Stop()) })
	check(t, publishSamples(r, t.TempDir(), sampleNames...))
	return r
}

// A user has a home, a cache and one project.
type user struct {
	t       *testing.T
	home    string
	project string
	env     []string
}

// newcomer returns a user whose home and project are empty.
func newcomer(t *testing.T) *user {
	home := t.TempDir()
	return &user{t: t, home: home, project: t.TempDir(), env: rig.Env(home)}
}

// newUser returns a user whose project is set up for the registry at url.
func newUser(t *testing.T, url string) *user {
	t.Helper()
	u := newcomer(t)
	u.run(0, "init", "--registry", url, "--agent", "claude-code")
	return u
}

// run runs skillpkg in the project, checks its exit code, and returns stdout and stderr.
func (u *user) run(wantCode int, args ...string) (stdout, stderr string) {
	u.t.Helper()
	program := filepath.Join(binaries(u.t), "skillpkg") // building it is no part of the time limit
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	defer cancel()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.project, u.env, &out, &errOut
	code, err := exitCode(cmd.Run())
	check(u.t, err)
	if code != wantCode {
		u.t.Fatalf("skillpkg %.200s: exit code %d, want %d\n%s%s", strings.Join(args, " "), code, wantCode, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// fails runs skillpkg, which must end with the code and an error line that
// matches the pattern, and leave the project as it was.
func (u *user) fails(code int, pattern string, args ...string) {
	u.t.Helper()
	before, err := rig.Snapshot(u.project)
	check(u.t, err)
	_, stderr := u.run(code, args...)
	if !regexp.MustCompile("(?m)^error: .*(?:" + pattern + ")").MatchString(stderr) {
		u.t.Errorf("no error line matches %#q:\n%s", pattern, stderr)
	}
	after, err := rig.Snapshot(u.project)
	check(u.t, err)
	if diff := before.Diff(after); diff != "" {
		u.t.Errorf("the project changed:\n%s", diff)
	}
}

// skills returns the path of the agent's folder.
func (u *user) skills() string { return filepath.Join(u.project, ".claude", "skills") }

// hasExactly checks the files in the agent's folder.
func (u *user) hasExactly(want rig.Tree) {
	u.t.Helper()
	if len(want) == 0 {
		u.t.Fatal("there are no files to compare with")
	}
	if diff := want.Diff(treeOf(u.t, u.skills())); diff != "" {
		u.t.Errorf("the installed files differ:\n%s", diff)
	}
}

func (u *user) cache() string { return filepath.Join(u.home, "cache") }

// cloneAfresh leaves of the project what a new clone would have.
func (u *user) cloneAfresh() {
	u.t.Helper()
	check(u.t, os.RemoveAll(filepath.Join(u.project, ".claude")))
	check(u.t, os.RemoveAll(filepath.Join(u.project, ".skillpkg")))
}

// forget leaves only the manifest and the lockfile, as on another machine.
func (u *user) forget() {
	u.t.Helper()
	u.cloneAfresh()
	check(u.t, os.RemoveAll(u.cache()))
}

func put(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func treeOf(t *testing.T, dir string) rig.Tree {
	t.Helper()
	tree, err := rig.ReadTree(dir)
	check(t, err)
	return tree
}
