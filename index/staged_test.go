package index

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
)

func TestStagedExecutables(t *testing.T) {
	repo, worktree := gittest.New(t), filepath.Join(t.TempDir(), "worktree")
	repo.Skill("skills/memo", "memo", "Write.")
	repo.WriteExecutable("skills/memo/scripts/run.sh", "true\n")
	repo.WriteExecutable("other.sh", "true\n")
	repo.Commit("first")
	repo.Git("worktree", "add", "-q", worktree)
	for _, top := range []string{repo.Dir, worktree} {
		if got := stagedExecutables(filepath.Join(top, "skills", "memo")); !maps.Equal(got, map[string]bool{"scripts/run.sh": true}) {
			t.Errorf("in %s: got %v", top, got)
		}
	}
}
