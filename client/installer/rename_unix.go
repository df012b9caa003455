//go:build linux || darwin

package installer

import (
	"errors"
	"os"
	"syscall"
)

// rename spares the look that os.Rename first takes at the new name. The system
// itself refuses to replace a folder that holds anything.
func rename(from, to string) error {
	err := syscall.Rename(from, to)
	for errors.Is(err, syscall.EINTR) { // as network file systems can answer
		err = syscall.Rename(from, to)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}
