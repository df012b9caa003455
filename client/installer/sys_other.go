//go:build !linux && !darwin

package installer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

func identity(fs.FileInfo) (inode uint64, changed int64) { return 0, 0 }

func exchange(_, _ string) error { return errors.ErrUnsupported }

func sameMount(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}

// rename tries again on Windows, where virus scanners hold new files for a moment.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for wait := time.Millisecond; runtime.GOOS == "windows" && err != nil && !os.IsNotExist(err) && wait < time.Second; wait *= 2 {
		time.Sleep(wait)
		err = os.Rename(from, to)
	}
	return err
}
