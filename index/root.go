package index

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// RootOf returns the folder to open for an author's skills at dir, which is
// absolute: the top of its git checkout or, with none, the parent of one
// skill (for its siblings), or else dir (whose lockfile tells what is not theirs).
func RootOf(dir string) (root string, inGit bool) {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top, true
		} else if top == filepath.Dir(top) {
			break
		}
	}
	entries, _ := os.ReadDir(dir) // discovery meets the same error
	for _, e := range entries {
		if strings.EqualFold(e.Name(), skill.DocFile) {
			return filepath.Dir(dir), false
		}
	}
	return dir, false
}
