//go:build !unix

package gitremote

import "os/exec"

func detach(*exec.Cmd) {}
