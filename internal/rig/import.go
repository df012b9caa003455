package rig

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"
)

var firstDay = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A Commit is a tag, and the files that it adds or replaces, by path.
type Commit struct {
	Tag   string
	Files map[string]string
}

// Import makes a bare repository with git fast-import, which writes no working
// tree and so takes thousands of files a second. The same commits get the same ids.
func Import(dir string, commits []Commit) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if _, err := Git(dir, firstDay, "init", "-q", "--bare", "-b", "main", "--template="); err != nil {
		return err
	}
	return fastImport(dir, "", commits)
}

// Append adds commits to a repository that Import made.
func Append(dir string, commits ...Commit) error {
	return fastImport(dir, "reset refs/heads/main\nfrom refs/heads/main^0\n", commits)
}

func fastImport(dir, preamble string, commits []Commit) error {
	var stream bytes.Buffer
	stream.WriteString(preamble)
	for i, c := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\nmark :%d\ncommitter Samples <samples@example.com> %d +0000\ndata 7\nRelease\n",
			i+1, firstDay.AddDate(0, 0, i).Unix())
		for _, path := range slices.Sorted(maps.Keys(c.Files)) {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(c.Files[path]), c.Files[path])
		}
		fmt.Fprintf(&stream, "reset refs/tags/%s\nfrom :%d\n", c.Tag, i+1)
	}
	cmd := exec.Command("git", "-c", "core.compression=0", "fast-import", "--quiet", "--force", "--depth=0")
	cmd.Dir, cmd.Env, cmd.Stdin = dir, Env(os.DevNull), &stream
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git fast-import in %s: %w\n%s", dir, err, out)
	}
	return nil
}
