package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// mayMount runs the test again in a mount namespace of its own, and reports whether this is that run.
func mayMount(t *testing.T) bool {
	const variable = "SKILLPKG_TEST_MOUNTS_BIN"
	if bin := os.Getenv(variable); bin != "" {
		binDir, buildOnce = bin, func() error { return nil }
		return true
	}
	t.Parallel()
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"="+binaries(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil || strings.Contains(string(out), "--- SKIP") {
		testenv.Missing(t, "to mount file systems in a user namespace")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func mount(t *testing.T, source, dir, kind string, flags uintptr, options string) {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o755))
	if err := syscall.Mount(source, dir, kind, flags, options); errors.Is(err, os.ErrPermission) {
		t.Skip(err)
	} else {
		check(t, err)
	}
	t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

func mountDisk(t *testing.T, dir string) { mount(t, "tmpfs", dir, "tmpfs", 0, "size=2m") }

// leaveFree fills the disk at dir, but for a number of pages.
func leaveFree(t *testing.T, dir string, pages int) {
	t.Helper()
	check(t, os.RemoveAll(dir+"/ballast"))
	var disk syscall.Statfs_t
	check(t, syscall.Statfs(dir, &disk))
	check(t, os.WriteFile(dir+"/ballast", make([]byte, max(0, int(disk.Bavail)-pages)*int(disk.Bsize)), 0o600))
}

// The disk gets a page more for each try, so that it fills at every stage of the update.
func TestFullDisk(t *testing.T) {
	if !mayMount(t) {
		return
	}
	for _, full := range []string{"project", "cache", "agent folder"} {
		t.Run(full, func(t *testing.T) {
			s, u, disk := newShelf(t, 2), newGitUser(t), t.TempDir()
			mountDisk(t, disk)
			switch full {
			case "project":
				u.project = disk + "/project"
				check(t, os.Mkdir(u.project, 0o755))
				u.run(0, "init", "--agent", "claude-code")
			case "cache":
				check(t, os.Symlink(disk, u.cache()))
			default:
				check(t, os.Symlink(disk, u.project+"/.claude"))
			}
			u.run(0, s.install()...)
			s.release(t)
			state := func() string {
				tree, err := rig.Snapshot(u.project)
				check(t, err)
				return fmt.Sprint(tree, treeOf(t, u.skills()))
			}
			before := state()
			for pages := 0; ; pages++ {
				leaveFree(t, disk, pages)
				cmd := u.spawn("update")
				if cmd.Wait() == nil && pages > 0 {
					break
				}
				if said := strings.ToLower(fmt.Sprint(cmd.Stderr)); pages > 100 || cmd.ProcessState.ExitCode() != 1 || !strings.Contains(said, "space") {
					t.Fatalf("with %d pages free: %v: %s", pages, cmd.ProcessState, said)
				}
				if state() != before {
					t.Fatalf("with %d pages free, the project changed: %s", pages, cmd.Stderr)
				}
			}
			s.wantNewest(u)
			u.run(0, "verify")
		})
	}
}

func TestReadOnlyFolders(t *testing.T) {
	if !mayMount(t) {
		return
	}
	s, u := newShelf(t, 3), newGitUser(t)
	u.run(0, append(s.install(), "--agent", "codex")...)
	s.release(t)
	// The last one fails in the commit, after the lockfile and other folders were swapped.
	for _, dir := range []string{u.cache(), u.project, u.skills(), u.skills() + "/skill-2"} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			u := &user{t, u.home, u.project, u.env}
			mount(t, dir, dir, "", syscall.MS_BIND, "")
			var disk syscall.Statfs_t
			check(t, syscall.Statfs(dir, &disk))
			kept := uintptr(disk.Flags) & (syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC) // a namespace may not clear these
			check(t, syscall.Mount("", dir, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY|kept, ""))
			u.run(0, "install") // with nothing to do
			u.fails(1, "read-only file system|skill-2.*busy", "update")
		})
	}
	u.run(0, "update")
	s.wantNewest(u)
}

func TestBackupsFromAnotherMount(t *testing.T) {
	if !mayMount(t) {
		return
	}
	s, u := newShelf(t, 2), newGitUser(t)
	mountDisk(t, u.project+"/.skillpkg")
	put(t, u.skills()+"/skill-0/secret.env", strings.Repeat("private", 9000))
	put(t, u.skills()+"/skill-1", "A file in the way.")
	check(t, os.Symlink("secret.env", u.skills()+"/skill-0/link"))
	want := treeOf(t, u.skills())
	force := append(s.install(), "--force")

	leaveFree(t, u.project+"/.skillpkg", 8)
	u.fails(1, "backup.*no space", force...)
	leaveFree(t, u.project+"/.skillpkg", 400)
	u.run(0, force...)
	s.wantNewest(u)

	got := rig.Tree{}
	backups, _ := filepath.Glob(u.project + "/.skillpkg/backup/*")
	for _, backup := range backups {
		for path, file := range treeOf(t, backup) {
			got[path] = file
		}
		if info, err := os.Stat(backup + "/skill-0/secret.env"); err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("the private file's backup has mode %v", info.Mode())
		}
	}
	if diff := want.Diff(got); diff != "" {
		t.Errorf("the backups differ:\n%s", diff)
	}
}

// On another mount, skills are built inside the agent's folder.
func TestDamagedFilesNeverTouchAnAgentsFolder(t *testing.T) {
	if !mayMount(t) {
		return
	}
	s, u := newShelf(t, 1), newGitUser(t)
	u.run(0, s.install()...)
	u.cloneAfresh()
	mountDisk(t, u.skills())
	check(t, rig.Flip(u.cache(), "v1.0.0v1.0.0"))
	before, err := os.Stat(u.skills())
	check(t, err)
	u.fails(3, "skill-0", "install", "--offline")
	after, err := os.Stat(u.skills())
	if check(t, err); !after.ModTime().Equal(before.ModTime()) {
		t.Error("something was written in the agent's folder")
	}
}

// A bind mount gives a folder two paths, as a file system that ignores case does.
func TestOneFolderUnderTwoPaths(t *testing.T) {
	if !mayMount(t) {
		return
	}
	u := newGitUser(t)
	put(t, u.project+"/mine/notes/SKILL.md", "---\nname: notes\ndescription: Ours.\n---\n")
	mount(t, u.project+"/mine", u.skills(), "", syscall.MS_BIND, "")
	u.run(0, "install", "./mine/notes")
	u.run(0, "remove", "notes")
	if !present(u.project + "/mine/notes/SKILL.md") {
		t.Fatal("remove deleted the skill's source")
	}
	s := newShelf(t, 2)
	u.run(0, append(s.install(), "--agent", "./mine")...)
	s.wantNewest(u)
}
