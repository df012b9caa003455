//go:build !unix

package mirror

import "os/exec"

func detach(*exec.Cmd) {}
