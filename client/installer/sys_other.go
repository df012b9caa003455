//go:build !linux && !darwin

package installer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

func identity(fs.FileInfo) (inode uint64, changed int64) { return 0, 0 }

func exchange(_, _ string) error { return errors.ErrUnsupported }

func sameMount(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}
