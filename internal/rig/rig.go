// Package rig runs the real programs on this machine, apart from the user's
// settings. The demo, the benchmark and the end-to-end tests stand on it.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Checkout returns the root of the source tree that the working directory is in.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "skillpkg")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("this must run inside skillpkg's source tree")
}

// Build builds skillpkg and skillpkg-registry into the folder bin.
func Build(bin string) error {
	root, err := Checkout()
	if err != nil {
		return err
	}
	// Without debugging tables, linking takes half the time.
	cmd := exec.Command("go", "build", "-trimpath", "-tags=grpcnotrace", "-buildvcs=false", "-ldflags=-s -w", "-o", bin+string(filepath.Separator), "./cmd/...")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// Env returns the whole environment of a new user whose home folder is home.
func Env(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"SKILLPKG_CACHE=" + filepath.Join(home, "cache"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
		"DO_NOT_TRACK=1",
	}
}
