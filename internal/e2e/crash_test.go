//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// A shelf is a repository of skills that all differ between v1.0.0 and v1.1.0.
type shelf struct {
	*gittest.Repo
	names    []string
	releases []map[string]rig.Tree
}

// newShelf returns a shelf with only its first release.
func newShelf(t *testing.T, skills int) *shelf {
	s := &shelf{Repo: gittest.NewAt(t, filepath.Join(t.TempDir(), "oak", "shelf"))}
	for i := range skills {
		s.names = append(s.names, fmt.Sprint("skill-", i))
	}
	s.release(t)
	return s
}

func (s *shelf) release(t *testing.T) {
	tag, trees := fmt.Sprintf("v1.%d.0", len(s.releases)), map[string]rig.Tree{}
	for _, name := range s.names {
		s.Skill(name, name, tag)
		s.Write(name+"/references/notes.md", strings.Repeat(tag, 3000))
		trees[name] = treeOf(t, filepath.Join(s.Dir, name))
	}
	s.Release(tag)
	s.releases = append(s.releases, trees)
}

func (s *shelf) install() []string { return []string{"install", s.URL(), "--all", "--allow-unsigned"} }

// found returns the releases that u's folders hold, each once, with -1 for an absent folder.
func (s *shelf) found(u *user) []int {
	u.t.Helper()
	var found []int
	for _, name := range s.names {
		at, dir := -1, filepath.Join(u.skills(), name)
		if present(dir) {
			got := treeOf(u.t, dir)
			if at = slices.IndexFunc(s.releases, func(r map[string]rig.Tree) bool { return r[name].Diff(got) == "" }); at < 0 {
				u.t.Fatalf("%s is no whole release: %v", name, got)
			}
		}
		found = append(found, at)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// wantNewest checks that u has the last release, and no temporary files.
func (s *shelf) wantNewest(u *user) {
	u.t.Helper()
	if found := s.found(u); !slices.Equal(found, []int{len(s.releases) - 1}) {
		u.t.Fatalf("the folders hold the releases %v, want only the last", found)
	}
	for _, pattern := range []string{
		u.project + "/.skillpkg/staging", u.project + "/.skillpkg/*.next.*", u.skills() + "/.*", u.cache() + "/skillpkg-tmp/*",
	} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			u.t.Fatalf("temporary files are left: %v", left)
		}
	}
}

func (u *user) spawn(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binaries(u.t), "skillpkg"), args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.SysProcAttr = u.project, u.env, &strings.Builder{}, &syscall.SysProcAttr{Setpgid: true}
	check(u.t, cmd.Start())
	return cmd
}

// killWhen runs skillpkg, and kills it with its git a while after the file cue
// appears, or after its start if cue is empty. It reports whether that cut it short.
func (u *user) killWhen(cue string, after time.Duration, args ...string) bool {
	cmd := u.spawn(args...)
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	if cue == "" {
		select {
		case err := <-ended:
			ended <- err
		case <-time.After(after):
		}
	} else {
		// Spin: the shortest sleep outlasts a commit.
		for !present(cue) && len(ended) == 0 {
			runtime.Gosched()
		}
		for start := time.Now(); time.Since(start) < after; {
			runtime.Gosched()
		}
	}
	if len(ended) == 0 {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have just ended
	}
	<-ended
	if cmd.ProcessState.ExitCode() > 0 {
		u.t.Fatalf("skillpkg %v failed by itself: %s", args, cmd.Stderr)
	}
	return !cmd.ProcessState.Success()
}

func TestKillAtSeededMoments(t *testing.T) {
	t.Parallel()
	for _, job := range []string{"install", "update"} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			const kills = 100
			s, u, random := newShelf(t, 8), newGitUser(t), rand.New(rand.NewPCG(1, 2))
			u.run(0, "install", newKit(t).URL(), "--skill", "memo", "--allow-unsigned")
			command := s.install()
			if job == "update" {
				u.run(0, command...)
				s.release(t)
				command = []string{"update"}
			}
			put(t, u.skills()+"/memo/ours.md", "An edit.")
			put(t, u.skills()+"/by-hand/SKILL.md", "Written by hand.")
			own := func() string {
				return fmt.Sprint(treeOf(t, u.skills()+"/memo"), treeOf(t, u.skills()+"/by-hand"))
			}
			template, wantOwn := u.project, own()
			u.project = t.TempDir()
			reset := func() {
				check(t, os.RemoveAll(u.project))
				check(t, os.RemoveAll(u.cache()))
				check(t, os.CopyFS(u.project, os.DirFS(template)))
			}
			reset()
			start := time.Now()
			u.run(0, command...)
			took, wantLock := time.Since(start), u.lockedFromGit()

			var killed, inCommit int
			next := filepath.Join(u.project, ".skillpkg", "state.next.json")
			for i := 0; killed < kills; i++ {
				reset()
				cue, after := "", time.Duration(random.Float64()*float64(took))
				if i%2 == 0 { // the commit is too short to be hit often by chance
					cue, after = next, time.Duration(random.IntN(100))*time.Microsecond
				}
				if start = time.Now(); !u.killWhen(cue, after, command...) {
					took = time.Since(start) // too late: follow the machine's load, and try again
					continue
				}
				killed++
				if found := s.found(u); job == "update" && found[0] < 0 || own() != wantOwn {
					t.Fatalf("kill %d lost files; the releases are %v", i, found)
				}
				if present(next) {
					inCommit++
					u.run(0, "install")
					if found := s.found(u); len(found) != 1 {
						t.Fatalf("after kill %d, install left a mix of releases: %v", i, found)
					}
				}
				u.run(0, command...)
				s.wantNewest(u)
				if own() != wantOwn || !slices.Equal(u.lockedFromGit(), wantLock) {
					t.Fatalf("after kill %d, the user's files or the lockfile are wrong", i)
				}
			}
			t.Logf("of %d kills over %v, %d landed inside the commit", kills, took, inCommit)
			if inCommit == 0 {
				t.Error("no kill landed inside the commit")
			}
		})
	}
}

// A fresh clone has no records, and after the commit's first step no old lockfile either.
func TestKillWhileUpdatingCommittedSkills(t *testing.T) {
	t.Parallel()
	s, u := newShelf(t, 40), newGitUser(t)
	u.run(0, s.install()...)
	s.release(t)
	check(t, os.RemoveAll(u.project+"/.skillpkg"))
	template := u.project
	for i := range 5 {
		u.project = t.TempDir()
		check(t, os.CopyFS(u.project, os.DirFS(template)))
		u.killWhen(u.project+"/.skillpkg/state.next.json", time.Duration(i)*100*time.Microsecond, "update")
		u.run(0, "update")
		s.wantNewest(u)
	}
}

func TestInstallsAtOnce(t *testing.T) {
	t.Parallel()
	s := newShelf(t, 4)
	for _, setting := range []string{"one project", "no manifest yet", "one cache"} {
		t.Run(setting, func(t *testing.T) {
			for range 3 {
				u := newGitUser(t)
				if setting != "one project" {
					u.project = t.TempDir()
				}
				users, running := []*user{}, []*exec.Cmd{}
				for _, name := range s.names {
					v, args := *u, []string{"install", s.URL(), "--skill", name, "--allow-unsigned"}
					if setting == "one cache" {
						v.project, args = t.TempDir(), s.install()
					}
					users, running = append(users, &v), append(running, v.spawn(args...))
				}
				for _, cmd := range running {
					if err := cmd.Wait(); err != nil {
						t.Errorf("%v: %s", err, cmd.Stderr)
					}
				}
				for _, v := range users {
					s.wantNewest(v)
					if locked := v.lockedFromGit(); len(locked) != len(s.names) || !present(v.project+"/.skillpkg/.gitignore") {
						t.Errorf("locked %v, want all and a .gitignore", locked)
					}
				}
				users[0].run(0, "verify")
			}
		})
	}
}
