package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A DockerRegistry is a docker-registry process on loopback, with no access log.
type DockerRegistry struct {
	Data     string // its storage folder
	Cached   bool   // it keeps blobs' descriptors in memory, which is its fastest
	Htpasswd string // the file of its accounts; if empty, it lets anyone in

	Host string // set by Start

	cmd *exec.Cmd
}

// Start starts the registry on a free port, and waits until it listens.
func (r *DockerRegistry) Start() error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	r.Host = free.Addr().String()
	config := fmt.Appendf(nil, "version: 0.1\nlog: {level: error, accesslog: {disabled: true}}\nhttp: {addr: %q}\nstorage:\n  filesystem: {rootdirectory: %q}\n", r.Host, r.Data)
	if r.Cached {
		config = append(config, "  cache: {blobdescriptor: inmemory}\n"...)
	}
	if r.Htpasswd != "" {
		config = fmt.Appendf(config, "auth: {htpasswd: {realm: test, path: %q}}\n", r.Htpasswd)
	}
	file := filepath.Join(r.Data, "config.yml")
	if err := errors.Join(os.MkdirAll(r.Data, 0o755), os.WriteFile(file, config, 0o600), free.Close()); err != nil {
		return err
	}
	r.cmd = exec.Command("docker-registry", "serve", file)
	r.cmd.Env = []string{}
	if err := r.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", r.Host)
		if err == nil {
			_ = conn.Close() // it has served its purpose
			return nil
		} else if time.Now().After(deadline) {
			r.Kill()
			return fmt.Errorf("docker-registry: %w", err)
		}
	}
}

// Kill ends a registry that has started.
func (r *DockerRegistry) Kill() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait() // it reports the kill
}
