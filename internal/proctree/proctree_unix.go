//go:build unix

package proctree

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach gives cmd a session of its own.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Kill ends a detached process and its children.
func Kill(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// KillRest ends the children of a detached process that has exited.
func KillRest(p *os.Process) { _ = Kill(p) }
