package index

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	gitindex "github.com/go-git/go-git/v5/plumbing/format/index"
)

// stagedExecutables returns the files below dir that its git checkout, if it is
// in one, has as executable. Windows keeps that nowhere else, and a folder must
// pack to the same layer there.
func stagedExecutables(dir string) map[string]bool {
	for prefix := ""; ; prefix, dir = filepath.Base(dir)+"/"+prefix, filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if link, err := os.ReadFile(gitDir); err == nil { // a worktree or submodule
			if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
				gitDir = filepath.Join(dir, gitDir)
			}
		}
		if file, err := os.Open(filepath.Join(gitDir, "index")); err == nil {
			var staged gitindex.Index
			_ = gitindex.NewDecoder(file).Decode(&staged) // the entries come before any extension that it rejects
			file.Close()
			executables := map[string]bool{}
			for _, e := range staged.Entries {
				if path, ok := strings.CutPrefix(e.Name, prefix); ok && e.Mode == filemode.Executable {
					executables[path] = true
				}
			}
			return executables
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}
