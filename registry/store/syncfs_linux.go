package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFileSystem writes out every file on dir's file system in one go.
func syncFileSystem(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}
