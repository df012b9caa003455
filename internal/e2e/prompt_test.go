package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/rig"
)

func TestPromptRemembersOnlyWhatStillHolds(t *testing.T) {
	t.Parallel()
	u := &user{t: t, project: t.TempDir(), env: rig.Env(t.TempDir())}
	install := func(front string) {
		put(t, filepath.Join(u.project, "memo", "SKILL.md"), "---\n"+front+"\n---\n")
		u.run(0, "install", "./memo")
	}
	lists := func(u *user, want string) {
		t.Helper()
		for range 2 {
			if got, _ := u.run(0, "prompt"); strings.Contains(got, "<skill>") != (want != "") || !strings.Contains(got, want) {
				t.Fatalf("want %q, got %s", want, got)
			}
		}
	}
	put(t, filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n")
	install("description: First.")
	lists(u, "First.")
	install("description: Second.\ndisable-model-invocation: true")
	lists(u, "")
	install("description: Third.")
	lists(u, "Third.")

	// A clone may bring any such file.
	remembered := filepath.Join(".skillpkg", "descriptions.json")
	data, err := os.ReadFile(filepath.Join(u.project, remembered))
	check(t, err)
	forged := strings.Replace(string(data), "Third.", "Forged.", 1)
	clone := &user{t: t, project: t.TempDir(), env: u.env}
	check(t, os.CopyFS(clone.project, os.DirFS(u.project)))
	for _, content := range []string{forged, forged[:len(forged)-1], "null"} {
		put(t, filepath.Join(clone.project, remembered), content)
		lists(clone, "Third.")
	}

	put(t, filepath.Join(u.skills(), "memo", "SKILL.md"), "---\ndescription: Edited.\n---\n")
	lists(u, "")
}
