package e2e

import (
	"encoding/json"
	"net/http"
	"path"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// newest gives each real repository's newest release (HEAD if it has no tag),
// and how many differently named skills git lists there outside test folders.
var newest = map[string]struct {
	ref    string
	skills int
}{
	"Orchestra-Research--AI-Research-SKILLs": {"v1.7.2", 98},
	"blader--humanizer":                      {"HEAD", 1},
	"coreyhaines31--marketingskills":         {"v2.9.0", 48},
	"getsentry--skills":                      {"HEAD", 27},
	"googleworkspace--cli":                   {"v0.16.0", 92},
	"larksuite--cli":                         {"v1.0.14", 23},
	"mattpocock--skills":                     {"v1.1.0", 38},
	"obra--superpowers":                      {"v6.2.0", 14},
	"op7418--Humanizer-zh":                   {"HEAD", 1},
	"pbakaus--impeccable":                    {"skill-v4.1.1", 1},
	"supabase--agent-skills":                 {"HEAD", 1},
	"wshobson--agents":                       {"HEAD", 181},
}

func TestRealRepositoriesInstallAsGitHasThem(t *testing.T) {
	t.Parallel()
	for _, name := range gittest.CorpusNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release, ok := newest[name]
			if !ok {
				t.Fatal("add this repository to the table")
			}
			repo, checkout := gittest.Corpus(t, name), t.TempDir()
			repo.Git("--work-tree", checkout, "checkout", release.ref, "--", ".")

			registry := startRegistry(t)
			admin := newUser(t, registry.URL)
			admin.env = append(admin.env, registry.AdminEnv()...)
			add := []string{"repo", "add", repo.URL(), "--namespace", "real", "--public", "--json"}
			if release.ref == "HEAD" {
				add = append(add, "--snapshots")
			}
			var report api.SyncReport
			stdout, _ := admin.run(0, add...)
			check(t, json.Unmarshal([]byte(stdout), &report))

			client, err := remote.New(registry.URL)
			check(t, err)
			commit, want := repo.Git("rev-parse", release.ref+"^{commit}"), rig.Tree{}
			var skills []string
			for _, published := range report.Published {
				var info api.Info
				check(t, client.Call(t.Context(), http.MethodGet, api.SkillsPath+"/"+published.Name, nil, &info))
				if info.Source.Commit == commit {
					skills = append(skills, info.Name)
					check(t, want.Add(path.Base(info.Name), filepath.Join(checkout, info.Source.Path)))
				}
			}
			if len(skills) != release.skills {
				t.Fatalf("%d skills have their newest version at %s, want %d: %v", len(skills), release.ref, release.skills, skills)
			}

			u := newUser(t, registry.URL)
			u.run(0, append([]string{"install"}, skills...)...)
			u.hasExactly(want)
			u.run(0, "verify")
		})
	}
}
