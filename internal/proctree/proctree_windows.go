package proctree

import (
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/windows"
)

// Detach gives cmd a process group and a hidden console of its own.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Kill ends a detached process and its children.
func Kill(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// KillRest does nothing here: the id of a process that has exited may already be another's.
func KillRest(*os.Process) {}
