// Package testenv finds what tests need beyond Go, git and make. What is
// missing skips the test, except under CI=true, where it fails it.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tool returns the path of the named program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// Corpus returns the path of a file or folder in the third-party test data.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("SKILLPKG_CORPUS")
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); dir == "" || err != nil {
		Missing(t, name+" in the folder that SKILLPKG_CORPUS names")
	}
	return path
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
