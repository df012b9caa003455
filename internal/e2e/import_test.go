//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// peer runs another skill manager in the project, with its telemetry and update check off.
func (u *user) peer(name string, args ...string) {
	u.t.Helper()
	peers := os.Getenv("SKILLPKG_PEERS")
	program := filepath.Join(peers, "node_modules", ".bin", name)
	if !present(program) {
		testenv.Missing(u.t, name+" in SKILLPKG_PEERS (see `make peers`)")
	}
	put(u.t, u.home+"/.dotagents/update-check.json", fmt.Sprintf(`{"lastCheck":%d,"latestVersion":"1.19.0"}`, time.Now().UnixMilli()))
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.project, append(rig.Env(u.home), "DISABLE_TELEMETRY=1", "PATH="+peers+"/node/bin:"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
}

func TestImportOfWhatOtherToolsReallyWrite(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"skills", "skills -g", "dotagents", "dotagents -g"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			repo := newKit(t)
			repo.Write("LICENSE", "Free.")
			repo.Symlink("skills/memo/LICENSE", "../../LICENSE")
			repo.WriteExecutable("skills/memo/run.sh", "#!/bin/sh\n")
			repo.Write("skills/memo/metadata.json", "{}")
			commit, url := repo.Commit("More files"), repo.Serve(t, "").Remote
			want := rig.Tree{}
			check(t, want.Add("memo", repo.Dir+"/skills/memo"))

			u := newcomer(t)
			root, scope := u.project, []string{}
			name, global := strings.CutSuffix(tool, " -g")
			if global {
				root, scope = u.home, []string{"-g"}
			}
			if name == "skills" {
				u.peer(name, append([]string{"add", url, "-s", "memo", "-a", "claude-code", "codex", "-y"}, scope...)...)
			} else {
				// It refuses plain HTTP, so git rewrites the address.
				const secure = "https://127.0.0.1:1/oak/kit.git"
				put(t, u.home+"/.gitconfig", fmt.Sprintf("[url %q]\ninsteadOf = %s\n", url, secure))
				manifest, args := u.project+"/agents.toml", []string{"add", "git:" + secure, "memo"}
				if global {
					manifest, args = u.home+"/.agents/agents.toml", append([]string{"--user"}, args...)
				}
				put(t, manifest, "version = 1\nagents = [\"claude\"]\n")
				u.peer(name, args...)
				repo.Skill("skills/memo", "memo", "after the recorded commit")
				repo.Commit("Move on")
			}

			if _, stderr := u.run(0, append([]string{"import", "--allow-unsigned"}, scope...)...); strings.Contains(stderr, "warning") {
				t.Errorf("the import warns:\n%s", stderr)
			}
			if list, _ := u.run(0, append([]string{"list", "--json"}, scope...)...); !strings.Contains(list, commit) {
				t.Errorf("commit %s is not locked:\n%s", commit, list)
			}
			for _, dir := range []string{"/.agents/skills/", "/.claude/skills/"} {
				if diff := want.Diff(treeOf(t, root+dir)); diff != "" {
					t.Errorf("%s:\n%s", dir, diff)
				}
			}
			u.run(0, append([]string{"verify"}, scope...)...)
		})
	}
}
