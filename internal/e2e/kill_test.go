package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// The kills are spread over the time that one install takes, so that on any
// machine they land in all its stages.
func TestKilledInstallLeavesWholeSkills(t *testing.T) {
	t.Parallel()
	const skills, kills = 30, 20
	repo := gittest.New(t)
	var commands [2][]string
	var trees [2]map[string]rig.Tree
	for v := range 2 {
		commands[v], trees[v] = []string{"install"}, map[string]rig.Tree{}
		for i := range skills {
			name := fmt.Sprint("skill-", i)
			repo.Skill(name, name, fmt.Sprint("Version ", v+1))
			repo.Write(name+"/references/notes.md", fmt.Sprint("Notes ", v+1))
			tree, err := rig.ReadTree(filepath.Join(repo.Dir, name))
			check(t, err)
			commands[v], trees[v][name] = append(commands[v], fmt.Sprintf("oak/%s@^%d", name, v+1)), tree
		}
		repo.Release(fmt.Sprintf("v%d.0.0", v+1))
	}
	registry := startRegistry(t)
	check(t, registry.Publish(repo.URL(), "oak"))
	u := newUser(t, registry.URL)
	u.run(0, commands[0]...)
	start := time.Now()
	u.run(0, commands[1]...)
	took := time.Since(start)

	for i := range kills {
		cmd := exec.Command(filepath.Join(binaries(t), "skillpkg"), commands[i%2]...)
		cmd.Dir, cmd.Env = u.project, u.env
		check(t, cmd.Start())
		time.Sleep(took * time.Duration(i+1) / kills)
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
		for name := range trees[0] {
			got, err := rig.ReadTree(filepath.Join(u.skills(), name))
			check(t, err)
			if trees[0][name].Diff(got) != "" && trees[1][name].Diff(got) != "" {
				t.Fatalf("after kill %d, %s is neither version: %v", i, name, got)
			}
		}

		u.run(0, "install")
		u.run(0, "verify")
		entries, err := os.ReadDir(u.skills())
		check(t, err)
		if _, err := os.Stat(filepath.Join(u.project, ".skillpkg", "staging")); err == nil || len(entries) != skills {
			t.Fatalf("after kill %d, the next run left temporary files", i)
		}
		u.run(0, commands[i%2]...)
	}
}
