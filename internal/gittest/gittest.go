// Package gittest makes real git repositories for tests, with the git binary
// and none of the user's configuration. Commit ids are the same on every run.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// A Repo is a repository in a temporary folder. Its methods end the test when
// they fail.
type Repo struct {
	Dir string
	t   testing.TB
	now time.Time
}

// New makes an empty repository, with a work tree, on the branch main.
func New(t testing.TB) *Repo {
	t.Helper()
	return NewAt(t, t.TempDir())
}

// NewAt is New in a given folder, for tests where the path matters.
func NewAt(t testing.TB, dir string) *Repo {
	t.Helper()
	r := at(t, dir)
	r.check(os.MkdirAll(dir, 0o755))
	r.Git("init", "-q", "-b", "main")
	return r
}

// Clone makes a bare mirror of a bundle or another repository.
func Clone(t testing.TB, source string) *Repo {
	t.Helper()
	r := at(t, t.TempDir())
	r.Git("clone", "-q", "--mirror", source, ".")
	return r
}

// Corpus mirrors a bundle of the test data, such as "obra--superpowers".
func Corpus(t testing.TB, name string) *Repo {
	t.Helper()
	return Clone(t, testenv.Corpus(t, "repos/"+name+".bundle"))
}

// CorpusNames lists the names that Corpus takes.
func CorpusNames(t testing.TB) []string {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "repos"), "*.bundle"))
	if len(names) == 0 {
		testenv.Missing(t, "git bundles in the test data")
	}
	for i, path := range names {
		names[i] = strings.TrimSuffix(filepath.Base(path), ".bundle")
	}
	return names
}

func at(t testing.TB, dir string) *Repo {
	return &Repo{Dir: dir, t: t, now: time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)}
}

// URL is the repository's file:// URL.
func (r *Repo) URL() string { return rig.FileURL(r.Dir) }

// Git runs git in the repository and returns its output, trimmed.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(string(r.Pipe(nil, args...)))
}

// Pipe runs git with the given input and returns its exact output.
func (r *Repo) Pipe(input []byte, args ...string) []byte {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.excludesFile=" + os.DevNull}, args...)...)
	cmd.Dir, cmd.Stdin = r.Dir, bytes.NewReader(input)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=Test", role+"_EMAIL=test@example.com", role+"_DATE="+r.now.Format(time.RFC3339))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

// Write writes a file at a slash-separated path.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	r.check(os.WriteFile(r.clear(path), []byte(content), 0o644))
}

// WriteExecutable writes a file with mode 0755.
func (r *Repo) WriteExecutable(path, content string) {
	r.t.Helper()
	r.check(os.WriteFile(r.clear(path), []byte(content), 0o755))
}

// Skill writes a small valid SKILL.md in the folder dir.
func (r *Repo) Skill(dir, name, body string) {
	r.t.Helper()
	r.Write(dir+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: The %s skill.\n---\n%s\n", name, name, body))
}

// Symlink makes path a symbolic link to target.
func (r *Repo) Symlink(path, target string) {
	r.t.Helper()
	r.check(os.Symlink(target, r.clear(path)))
}

// Remove deletes a file or a whole folder.
func (r *Repo) Remove(path string) {
	r.t.Helper()
	r.clear(path)
}

// Commit commits the whole work tree, a minute after the commit before, and
// returns the commit's id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.now = r.now.Add(time.Minute)
	r.Git("add", "-A", "-f")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

// Tag puts a lightweight tag on HEAD, moving it if it exists.
func (r *Repo) Tag(name string) {
	r.t.Helper()
	r.Git("tag", "-f", name)
}

// AnnotatedTag puts an annotated tag on HEAD, moving it if it exists.
func (r *Repo) AnnotatedTag(name string) {
	r.t.Helper()
	r.Git("tag", "-f", "-a", "-m", name, name)
}

// Release commits the work tree, tags it, and returns the commit's id.
func (r *Repo) Release(tag string) string {
	r.t.Helper()
	commit := r.Commit(tag)
	r.Tag(tag)
	return commit
}

// clear makes room for a new file at path and returns its full name.
func (r *Repo) clear(path string) string {
	r.t.Helper()
	full := filepath.Join(r.Dir, filepath.FromSlash(path))
	r.check(os.MkdirAll(filepath.Dir(full), 0o755))
	r.check(os.RemoveAll(full))
	return full
}

func (r *Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
