package rig

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Registry is a skillpkg-registry process.
type Registry struct {
	Bin    string   // the folder of the binaries
	Data   string   // its --data
	Listen string   // its --listen; if empty, Start picks a free loopback port and keeps it
	Flags  []string // more flags for serve
	Env    []string // more variables

	Stores    []string // --database and --blobs, which outlast changes of Flags
	TokenFile string   // where Flags put the admin token, if not in Data

	URL   string // set by Start
	Token string // the admin's; set by Start

	cmd *exec.Cmd
	log bytes.Buffer
}

// Start starts the registry, and waits until it listens.
func (r *Registry) Start() error {
	if r.Listen == "" {
		r.Listen = "127.0.0.1:0"
	}
	cmd := exec.Command(filepath.Join(r.Bin, "skillpkg-registry"), slices.Concat([]string{"serve", "--data", r.Data, "--listen", r.Listen}, r.Stores, r.Flags)...)
	cmd.Env, cmd.Stderr = append(Env(r.Data), r.Env...), &r.log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd = cmd
	defer killAfter(cmd, time.Minute).Stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		url, ok := strings.CutPrefix(lines.Text(), "listening on ")
		if !ok {
			continue
		}
		go func() { _, _ = io.Copy(io.Discard, stdout) }() // a full pipe would block the registry
		token, err := os.ReadFile(cmp.Or(r.TokenFile, filepath.Join(r.Data, "admin.token")))
		if err != nil {
			_ = r.Stop()
			return err
		}
		r.URL, r.Listen, r.Token = url, strings.TrimPrefix(url, "http://"), strings.TrimSpace(string(token))
		return nil
	}
	if err := r.Stop(); err != nil {
		return err
	}
	return fmt.Errorf("the registry ended without listening\n%s", &r.log)
}

// Stop ends the registry, if it runs, and reports an end that was not clean.
func (r *Registry) Stop() error {
	cmd := r.cmd
	if cmd == nil {
		return nil
	}
	r.cmd = nil
	defer killAfter(cmd, 30*time.Second).Stop()
	_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had ended already
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("the registry: %w\n%s", err, &r.log)
	}
	return nil
}

func killAfter(cmd *exec.Cmd, d time.Duration) *time.Timer {
	return time.AfterFunc(d, func() { _ = cmd.Process.Kill() })
}

// AdminEnv returns the variables that make skillpkg this registry's admin.
func (r *Registry) AdminEnv() []string {
	return []string{"SKILLPKG_REGISTRY=" + r.URL, "SKILLPKG_TOKEN=" + r.Token}
}

// Publish runs `skillpkg repo add` for a public namespace.
func (r *Registry) Publish(url, namespace string, flags ...string) error {
	cmd := exec.Command(filepath.Join(r.Bin, "skillpkg"), append([]string{"repo", "add", url, "--namespace", namespace, "--public"}, flags...)...)
	cmd.Dir, cmd.Env = r.Data, append(Env(r.Data), r.AdminEnv()...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("skillpkg repo add %s: %w\n%s", url, err, out)
	}
	return nil
}

// Kill ends the registry as kill -9 does.
func (r *Registry) Kill() {
	if cmd := r.cmd; cmd != nil {
		r.cmd = nil
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	}
}

// PID returns the id of the running process.
func (r *Registry) PID() int { return r.cmd.Process.Pid }
