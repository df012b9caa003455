package installer

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func identity(info fs.FileInfo) (inode uint64, changed int64) {
	s := info.Sys().(*syscall.Stat_t)
	return s.Ino, s.Ctimespec.Nano()
}

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func sameMount(a, b string) bool {
	var sa, sb unix.Stat_t
	return unix.Stat(a, &sa) != nil || unix.Stat(b, &sb) != nil || sa.Dev == sb.Dev
}
