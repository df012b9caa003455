package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// peakKiB returns the most memory that a process has held, or 0 if it has ended.
func peakKiB(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, _ = fmt.Sscan(peak, &kib)
	return kib
}

// within runs skillpkg, and watches its memory. The kernel's own cap is too
// coarse for this: it counts room that Go maps and never touches.
func (u *user) within(capMiB int, pattern string, args ...string) {
	u.t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(u.t.Context(), filepath.Join(binaries(u.t), "skillpkg"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.project, append([]string{cappedThreads}, u.env...), &out, &out
	check(u.t, cmd.Start())
	peak := 0
	for now := peakKiB(cmd.Process.Pid); now > 0; now = peakKiB(cmd.Process.Pid) {
		peak = max(peak, now>>10)
		time.Sleep(2 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil || !regexp.MustCompile(pattern).MatchString(out.String()) {
		u.t.Fatalf("skillpkg %s: want %#q, got %v and\n%.2000s", args, pattern, err, &out)
	}
	if u.t.Logf("skillpkg %s: %d MiB", args, peak); peak > capMiB {
		u.t.Errorf("that is over the cap of %d MiB", capMiB)
	}
}

// Each cap leaves less room than one copy of the skill would take.
func TestLargeSkillsAreComparedAndPatchedAsStreams(t *testing.T) {
	t.Parallel()
	const clientMiB, pageMiB = 55, 40
	const head = "---\ndescription: Does a job.\n---\n"
	source := rand.NewChaCha8([32]byte{})
	binary := func() string {
		data := make([]byte, 20<<20)
		_, _ = source.Read(data[:64<<10]) // it cannot fail; the zeros after it spare git the work
		return string(data)
	}
	first := map[string]string{"big/SKILL.md": head + "First.\n"}
	for i := range 3 {
		first[fmt.Sprintf("big/%d.bin", i)] = binary()
	}
	dir := filepath.Join(t.TempDir(), "oak", "kit.git")
	check(t, rig.Import(dir, []rig.Commit{
		{Tag: "v1.0.0", Files: first},
		{Tag: "v1.1.0", Files: map[string]string{"big/SKILL.md": head + "Second.\n", "big/2.bin": binary()}},
	}))
	registry := startRegistry(t)
	check(t, registry.Publish(rig.FileURL(dir), "oak"))

	u := newUser(t, registry.URL)
	u.within(clientMiB, "", "install", "oak/big@1.0.0")
	u.within(clientMiB, `(?s)Binary files a/2\.bin.*\+Second`, "diff", "oak/big", "1.1.0")
	doc := filepath.Join(u.skills(), "big", "SKILL.md")
	put(t, doc, head+"Mine.\n")
	u.within(clientMiB, `\+Mine`, "diff", "oak/big")
	u.within(clientMiB, "", "patch", "oak/big")
	u.cloneAfresh()
	u.within(clientMiB, "", "install", "--frozen")
	tree, err := rig.ReadTree(filepath.Dir(doc))
	check(t, err)
	if got, err := os.ReadFile(doc); string(got) != head+"Mine.\n" || len(tree) != len(first) {
		t.Errorf("the patched skill is %v, and reads %q, %v", tree, got, err)
	}

	author := &user{t: t, project: t.TempDir(), env: append(append(rig.Env(t.TempDir()), registry.AdminEnv()...), "COSIGN_PASSWORD=sesame")}
	_, err = rig.Git(author.project, time.Now(), "clone", "-qn", dir, ".")
	check(t, err)
	author.run(0, "keygen")
	const scryptMiB = 64 // to open the key
	author.within(clientMiB+scryptMiB, "", "sign", "oak/big@1.0.0", "--key", "cosign.key")

	// A fresh process, whose peak is not that of indexing.
	check(t, registry.Stop())
	check(t, registry.Start())
	peakAfter := func(path, want string) int {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, registry.URL+path, nil)
		check(t, err)
		res, err := http.DefaultClient.Do(req)
		check(t, err)
		defer res.Body.Close()
		if page, err := io.ReadAll(res.Body); !strings.Contains(string(page), want) {
			t.Fatalf("%s: %s without %q, %v", path, res.Status, want, err)
		}
		return peakKiB(registry.PID()) >> 10
	}
	before := peakAfter("/skills/oak/big", "Second.")
	for path, want := range map[string]string{"/skills/oak/big/diff": "+Second.", "/oak/marketplace.json": "big"} {
		if grown := peakAfter(path, want) - before; before == 0 || grown > pageMiB {
			t.Errorf("%s took %d MiB", path, grown)
		}
	}
}
