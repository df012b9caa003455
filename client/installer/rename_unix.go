//go:build linux || darwin

package installer

import (
	"os"
	"syscall"
)

// rename spares the look that os.Rename first takes at the new name. The system
// itself refuses to replace a folder that holds anything.
func rename(from, to string) error {
	if err := syscall.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}
