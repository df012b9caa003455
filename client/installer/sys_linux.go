package installer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func identity(info fs.FileInfo) (inode uint64, changed int64) {
	s := info.Sys().(*syscall.Stat_t)
	return s.Ino, s.Ctim.Nano()
}

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// sameMount renames a file that is not there, because Linux compares mounts
// first. Device numbers would miss a container's bind mounts.
func sameMount(a, b string) bool {
	const absent = ".skillpkg-absent"
	return !errors.Is(unix.Rename(filepath.Join(a, absent), filepath.Join(b, absent)), unix.EXDEV)
}
