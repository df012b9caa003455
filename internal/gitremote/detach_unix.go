//go:build unix

package gitremote

import (
	"os/exec"
	"syscall"
)

// detach gives cmd a session of its own. There ssh finds no terminal to
// prompt on, and a time-out ends git together with all that it started.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
