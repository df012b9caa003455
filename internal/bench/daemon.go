package main

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// servedRepo is where serveGit puts the repository, below its folder and in its URL.
const servedRepo = "/" + namespace + "/skills.git"

// serveGit packs a copy of repo into the folder served, and serves that with git daemon until ctx ends.
func serveGit(ctx context.Context, repo, served string) (url string, err error) {
	bare := filepath.Join(served, servedRepo)
	for _, args := range [][]string{{"clone", "-q", "--bare", repo, bare}, {"-C", bare, "repack", "-adbq"}} {
		if _, err := rig.Git(repo, time.Now(), args...); err != nil {
			return "", err
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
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
					cmd.Env, cmd.Stdin, cmd.Stdout = rig.Env(served), socket, socket
					_ = cmd.Run() // a failure shows in the client
				}
			}()
		}
	}()
	return "git://" + listener.Addr().String() + servedRepo, nil
}
