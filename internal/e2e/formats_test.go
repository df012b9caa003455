package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// formats1 holds what the first release wrote. It is never regenerated.
const formats1 = "../../testdata/formats/1"

func formatsCopy(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(formats1, name))))
	return dir
}

func formatsText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func formatsUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, home: t.TempDir(), project: formatsCopy(t, "project")}
	u.env = rig.Env(u.home)
	return u
}

func TestFormatsProject(t *testing.T) {
	t.Parallel()
	u := formatsUser(t)
	u.run(0, "install", "--frozen", "--offline")
	u.run(0, "verify", "--offline")
	u.run(0, "install", "--offline")
	for path, want := range map[string]string{
		"memo/SKILL.md":         "house style of 1.1.0",
		"paper/SKILL.md":        "Use A4 paper.",
		"paper/scripts/size.sh": "echo Letter",
		"board-memo/SKILL.md":   "name: board-memo",
		"notes/SKILL.md":        "List the decisions first.",
	} {
		if got := formatsText(t, u.skills(), path); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, got)
		}
	}
	u.cloneAfresh()
	before := treeOf(t, filepath.Join(formats1, "project"))
	after := treeOf(t, u.project)
	if diff := before.Diff(after); diff != "" {
		t.Errorf("the project changed:\n%s", diff)
	}
}

func TestFormatsRegistry(t *testing.T) {
	t.Parallel()
	r := &rig.Registry{Bin: binaries(t), Data: formatsCopy(t, "registry"), Flags: []string{"--poll", "0"}}
	check(t, r.Start())
	t.Cleanup(func() { check(t, r.Stop()) })

	for line := range strings.Lines(formatsText(t, formats1, "digests.txt")) {
		ref, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		resp, err := http.Get(r.URL + "/v2/" + strings.Replace(ref, ":", "/manifests/", 1))
		check(t, err)
		manifest, err := io.ReadAll(resp.Body)
		check(t, err)
		check(t, resp.Body.Close())
		if got := fmt.Sprintf("sha256:%x", sha256.Sum256(manifest)); got != want {
			t.Errorf("%s is %s, want %s", ref, got, want)
		}
	}

	// A new lockfile under the old pinned key and trust rule, so that the stored signatures count.
	u := newcomer(t)
	pins, _, _ := strings.Cut(formatsText(t, formats1, "project", "skillpkg.toml"), "[dependencies]")
	pins = regexp.MustCompile(`http://[\d.:]+`).ReplaceAllString(pins, r.URL)
	check(t, os.WriteFile(filepath.Join(u.project, "skillpkg.toml"), []byte(pins), 0o644))
	u.fails(1, "elm/memo", "info", "elm/memo")
	for spec, want := range map[string]string{"oak/memo@^1": "1.1.0", "oak/memo@stable": "1.0.0"} {
		if out, _ := u.run(0, "install", spec, "--dry-run", "--json"); !strings.Contains(out, `"`+want+`"`) {
			t.Errorf("%s does not pick %s:\n%s", spec, want, out)
		}
	}
	u.run(0, "install", "oak/memo@stable")
	u.run(0, "verify")
	if out, _ := u.run(0, "info", "oak/memo", "--json"); !regexp.MustCompile(`(?s)"yanked": ?"wrong house style".*"revoked": ?"a test of revocation"`).MatchString(out) {
		t.Errorf("the yank or the revocation is lost:\n%s", out)
	}
	u.env = append(u.env, "SKILLPKG_REGISTRY="+r.URL, "SKILLPKG_TOKEN="+strings.TrimSpace(formatsText(t, formats1, "reader.token")))
	u.run(0, "install", "elm/memo@2.0.0", "--as", "board-memo")

	check(t, r.Stop())
	cmd := exec.Command(filepath.Join(r.Bin, "skillpkg-registry"), "check", "--data", r.Data, "--json")
	cmd.Env = rig.Env(u.home)
	out, err := cmd.CombinedOutput()
	if got := strings.Join(strings.Fields(string(out)), ""); err != nil || got != `{"releases":9,"layers":6,"faults":[]}` {
		t.Errorf("check: %v\n%s", err, out)
	}
}
