package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// newGitUser returns a user with no registry, and these keys and values in ~/.gitconfig.
func newGitUser(t *testing.T, config ...string) *user {
	t.Helper()
	u := newcomer(t)
	var text strings.Builder
	for i := 0; i < len(config); i += 2 {
		fmt.Fprintf(&text, "%s = %q\n", config[i], config[i+1])
	}
	check(t, os.WriteFile(filepath.Join(u.home, ".gitconfig"), []byte(text.String()), 0o600))
	u.run(0, "init", "--agent", "claude-code")
	return u
}

type gitEntry struct{ Name, Version, Git, Commit, Path string }

func (u *user) lockedFromGit() []gitEntry {
	u.t.Helper()
	var lock struct{ Skill []gitEntry }
	data, err := os.ReadFile(filepath.Join(u.project, "skillpkg.lock"))
	check(u.t, err)
	check(u.t, toml.Unmarshal(data, &lock))
	return lock.Skill
}

// hasMemo checks that oak/memo alone is installed, from url, with text in it.
func (u *user) hasMemo(url, text string) {
	u.t.Helper()
	if locked := u.lockedFromGit(); len(locked) != 1 || locked[0].Name != "oak/memo" || locked[0].Git != url {
		u.t.Errorf("locked %v, want oak/memo from %s", locked, url)
	}
	data, err := os.ReadFile(filepath.Join(u.skills(), "memo", "SKILL.md"))
	if check(u.t, err); !strings.Contains(string(data), text) {
		u.t.Errorf("memo lacks %q:\n%s", text, data)
	}
}

// newKit returns a repository with memo and chart at v1.0.0, at v2.0.0 and on two branches.
func newKit(t *testing.T) *gittest.Repo {
	repo := gittest.NewAt(t, filepath.Join(t.TempDir(), "oak", "kit"))
	repo.Skill("skills/chart", "chart", "Draw.")
	repo.Skill("skills/memo", "memo", "first")
	repo.Release("v1.0.0")
	repo.Skill("skills/memo", "memo", "second")
	repo.Commit("second")
	repo.AnnotatedTag("v2.0.0")
	repo.Skill("skills/memo", "memo", "on a branch")
	repo.Commit("branch")
	repo.Git("branch", "feature/x")
	repo.Skill("skills/memo", "memo", "unreleased")
	repo.Commit("tip")
	return repo
}

func TestRealRepositoriesInstallStraightFromGit(t *testing.T) {
	t.Parallel()
	for _, name := range gittest.CorpusNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, checkout, release := gittest.Corpus(t, name), t.TempDir(), newest[name]
			repo.Git("--work-tree", checkout, "checkout", release.ref, "--", ".")
			commit := repo.Git("rev-parse", release.ref+"^{commit}")

			u := newGitUser(t)
			u.run(0, "install", repo.Serve(t, "").Remote, "--all", "--allow-unsigned")
			locked, want := u.lockedFromGit(), rig.Tree{}
			if len(locked) != release.skills {
				t.Errorf("%d skills are locked, want %d", len(locked), release.skills)
			}
			for _, entry := range locked {
				if entry.Commit != commit {
					t.Fatalf("%v is not from %s", entry, release.ref)
				}
				check(t, want.Add(path.Base(entry.Name), filepath.Join(checkout, entry.Path)))
			}
			u.hasExactly(want)
			u.run(0, "verify")
		})
	}
}

func TestGitHubSpellings(t *testing.T) {
	t.Parallel()
	repo := newKit(t)
	server, first := repo.Serve(t, ""), repo.Git("rev-parse", "v1.0.0")
	for spec, want := range map[string]string{
		"github.com/oak/kit --skill memo":                                   "second",
		"github.com/oak/kit/skills/memo@^1":                                 "first",
		"github.com/oak/kit/skills/memo#main":                               "unreleased",
		"github.com/oak/kit/skills/memo#" + first[:8]:                       "first",
		"https://github.com/oak/kit/tree/feature/x/skills/memo":             "on a branch",
		"https://github.com/oak/kit/blob/v1.0.0/skills/memo/SKILL.md#L2":    "first",
		"https://github.com/oak/kit/tree/" + first + "/skills --skill memo": "first",
	} {
		t.Run(strings.ReplaceAll(spec, "/", " "), func(t *testing.T) {
			t.Parallel()
			u := newGitUser(t, fmt.Sprintf("[url %q] insteadOf", server.URL+"/"), "https://github.com/")
			// Were the rewrite ignored, the request would die at the proxy, and not leave the machine.
			u.env = append(u.env, "https_proxy="+server.URL, "GH_HOST=example.com")
			u.run(0, append([]string{"install", "--allow-unsigned"}, strings.Fields(spec)...)...)
			u.hasMemo("https://github.com/oak/kit.git", want)
			u.forget()
			u.run(0, "install", "--frozen")
			u.hasMemo("https://github.com/oak/kit.git", want)
		})
	}
}

func TestCredentialHelper(t *testing.T) {
	t.Parallel()
	url := newKit(t).Serve(t, "hunter2").Remote
	install := []string{"install", url, "--skill", "memo", "--allow-unsigned"}
	newGitUser(t).fails(1, url+".*credentials", install...)

	u := newGitUser(t, "[credential] helper", "store")
	check(t, os.WriteFile(filepath.Join(u.home, ".git-credentials"), []byte(strings.Replace(url, "//", "//bot:hunter2@", 1)+"\n"), 0o600))
	u.run(0, install...)
	u.forget()
	u.run(0, "install", "--frozen")
	u.hasMemo(url, "second")
}

func TestCredentialsInAURLAreKeptNowhere(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	url := newKit(t).Serve(t, secret).Remote
	with := func(password string) string { return strings.Replace(url, "//", "//bot:"+password+"@", 1) }
	for name, config := range map[string][]string{"go-git": nil, "git": {"[http] extraHeader", "X-Team: oak"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newGitUser(t, config...)
			said := func(code int, args ...string) {
				t.Helper()
				if stdout, stderr := u.run(code, args...); strings.Contains(stdout+stderr, secret) {
					t.Errorf("%v shows the password:\n%s%s", args, stdout, stderr)
				}
			}
			said(1, "install", with(secret+"-wrong"), "--all", "--allow-unsigned")
			said(1, "install", with(secret)+"#gone", "--all", "--allow-unsigned")
			said(1, "install", with(secret)+"@^9", "--all", "--allow-unsigned")
			said(1, "install", with(secret), "--skill", "gone", "--allow-unsigned")
			said(2, "install", with(secret+"/x"))
			said(2, "install", with(secret), "--allow-unsigned") // which skill?
			said(3, "install", with(secret), "--all")            // unsigned
			said(0, "install", with(secret), "--skill", "memo", "--allow-unsigned", "--json")
			said(0, "list", "--json")
			u.hasMemo(url, "second")
			for _, dir := range []string{u.home, u.project} {
				check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
					if data, _ := os.ReadFile(path); strings.Contains(path+string(data), secret) {
						t.Errorf("%s holds the password", path)
					}
					return err
				}))
			}
		})
	}
}

func TestRangesFetchNoHistory(t *testing.T) {
	t.Parallel()
	const ballast = 256 << 10
	repo := gittest.New(t)
	for _, tag := range []string{"v0.9.0", "v1.0.0", "v1.1.0", "v2.0.0"} {
		noise := make([]byte, ballast)
		if tag != "v1.1.0" {
			_, _ = rand.Read(noise) // which does not compress
		}
		repo.Write("ballast", string(noise))
		repo.Skill("memo", "memo", tag)
		repo.Release(tag)
	}
	for _, config := range [][]string{nil, {"[http] extraHeader", "X-Team: oak"}} {
		server, u := repo.Serve(t, ""), newGitUser(t, config...)
		u.run(0, "install", server.Remote+"@^1", "--allow-unsigned")
		u.forget()
		u.run(0, "install")
		u.hasMemo(server.Remote, "v1.1.0")
		if sent := server.Sent.Load(); sent >= ballast {
			t.Errorf("with %q, the server sent %d bytes: more than the chosen commit", config, sent)
		}
	}
}

func TestWarmRestoreLeavesTheRemoteAlone(t *testing.T) {
	t.Parallel()
	server, u := newKit(t).Serve(t, ""), newGitUser(t)
	u.run(0, "install", server.Remote, "--skill", "memo", "--allow-unsigned")
	before := server.Requests.Load()
	u.run(0, "install")
	u.cloneAfresh()
	u.run(0, "install")
	u.hasMemo(server.Remote, "second")
	if n := server.Requests.Load() - before; n > 0 {
		t.Errorf("the remote got %d requests", n)
	}
}

func TestLockedCommitOutlivesItsTag(t *testing.T) {
	t.Parallel()
	repo := newKit(t)
	server, u := repo.Serve(t, ""), newGitUser(t, "[core] autocrlf", "true")
	u.run(0, "install", server.Remote, "--skill", "memo", "--allow-unsigned")
	repo.Tag("v2.0.0")
	u.forget()
	u.run(0, "install", "--frozen")
	u.hasMemo(server.Remote, "second\n")

	repo.Git("reset", "-q", "--hard", "v1.0.0")
	repo.Git("branch", "-D", "feature/x")
	repo.Tag("v2.0.0")
	repo.Git("reflog", "expire", "--expire=now", "--all")
	repo.Git("gc", "-q", "--prune=now")
	u.forget()
	if _, stderr := u.run(1, "install"); !strings.Contains(stderr, "has no commit") {
		t.Errorf("a commit that is gone:\n%s", stderr)
	}
}

func TestAllTakesOnlyWhatAFolderTagReleased(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Skill("chart", "chart", "Draw.")
	repo.Release("v1.0.0")
	for _, step := range [][2]string{{"memo", "office-v1.0.0"}, {"sheet", "office-v1.1.0"}, {"draft", "wip"}} {
		repo.Skill("office/"+step[0], step[0], "Work.")
		repo.Release(step[1])
	}
	u := newGitUser(t)
	u.run(0, "install", repo.Serve(t, "").Remote, "--all", "--allow-unsigned")
	var got []string
	for _, entry := range u.lockedFromGit() {
		got = append(got, entry.Name+"@"+entry.Version)
	}
	if want := "oak/chart@1.0.0 oak/memo@1.1.0 oak/sheet@1.1.0"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
