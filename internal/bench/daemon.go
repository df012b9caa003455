package main

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// serveGit serves a packed copy of the repository with git daemon, until the workload is closed.
func (w *workload) serveGit(ctx context.Context) error {
	served := filepath.Join(w.dir, "served")
	bare := filepath.Join(served, namespace, "skills.git")
	for _, args := range [][]string{{"clone", "-q", "--bare", w.repo, bare}, {"-C", bare, "repack", "-adbq"}} {
		if _, err := rig.Git(w.dir, time.Now(), args...); err != nil {
			return err
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	w.daemon, w.gitURL = listener, "git://"+listener.Addr().String()+"/"+namespace+"/skills.git"
	go func() {
		// The daemon starts a process a connection anyway. This way no port has to be guessed.
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if socket, err := conn.File(); err == nil {
					defer socket.Close()
					cmd := exec.CommandContext(ctx, "git", "daemon", "--inetd", "--log-destination=none", "--export-all", "--base-path="+served)
					cmd.Env, cmd.Stdin, cmd.Stdout = rig.Env(w.dir), socket, socket
					_ = cmd.Run() // a failure shows in the client
				}
			}()
		}
	}()
	return nil
}
