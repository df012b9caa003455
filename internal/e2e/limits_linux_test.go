package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// The kernel ends a program that passes a cap. Time is the processor's, which a busy machine does not stretch.
const (
	capSeconds     = 10
	capClientBytes = 256 << 20
	capServerBytes = 512 << 20
	cappedThreads  = "GOMAXPROCS=2" // each one's memory counts
)

// capped runs skillpkg under the caps. Its output must match the pattern.
func (u *user) capped(wantCode int, pattern string, args ...string) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	defer cancel()
	script := fmt.Sprintf(`ulimit -d %d && ulimit -t %d && exec "$@"`, capClientBytes>>10, capSeconds)
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh", filepath.Join(binaries(u.t), "skillpkg")}, args...)...)
	cmd.Dir, cmd.Env = u.project, append([]string{cappedThreads}, u.env...)
	out, err := cmd.CombinedOutput()
	code, err := exitCode(err)
	check(u.t, err)
	if code != wantCode || !regexp.MustCompile(pattern).Match(out) {
		u.t.Errorf("skillpkg %s: want exit code %d and %#q, got %d and\n%.2000s", strings.Join(args, " "), wantCode, pattern, code, out)
	}
}

func cappedRegistry(t *testing.T) *rig.Registry {
	t.Helper()
	r := &rig.Registry{Bin: binaries(t), Data: t.TempDir(), Env: []string{cappedThreads}}
	check(t, r.Start())
	t.Cleanup(func() { check(t, r.Stop()) })
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: capServerBytes, unix.RLIMIT_CPU: capSeconds} {
		check(t, unix.Prlimit(r.PID(), resource, &unix.Rlimit{Cur: most, Max: most}, nil))
	}
	return r
}

func TestSkillsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	const head = "---\ndescription: Does a job.\n"
	repeated := func(n int, format, content string) map[string]string {
		files := map[string]string{}
		for i := range n {
			files[fmt.Sprintf(format, i)] = content
		}
		return files
	}
	cases := []struct {
		name, cause string
		files       map[string]string
	}{
		{"size", "64 MiB", repeated(65, "%d.bin", strings.Repeat("x", 1<<20))},
		{"files", "5,000 files", repeated(artifact.MaxFiles, "%d", "")},
		{"depth", "64 deep", map[string]string{strings.Repeat("d/", 65) + "file": ""}},
		{"path", "1,024 bytes", map[string]string{strings.Repeat(strings.Repeat("d", 200)+"/", 6) + "file": ""}},
		{"part", "255 bytes", map[string]string{strings.Repeat("f", 256): ""}},
		{"doc", "2 MiB", map[string]string{"SKILL.md": head + "---\n" + strings.Repeat("x", artifact.MaxDocBytes)}},
		{"front", "64 KiB", map[string]string{"SKILL.md": head + "license: " + strings.Repeat("x", 64<<10) + "\n---\n"}},
		{"config", "64 KiB", map[string]string{"skill.toml": "#" + strings.Repeat("x", 64<<10)}},
		{"exclude", "200", map[string]string{"skill.toml": "exclude = [" + strings.Repeat(`"a",`, 201) + "]"}},
		{"name", "64 characters", map[string]string{"SKILL.md": head + "name: " + strings.Repeat("n", 65) + "\n---\n"}},
	}
	registry := cappedRegistry(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{"good/SKILL.md": head + "---\n", "bad/SKILL.md": head + "---\n"}
			for path, content := range c.files {
				files["bad/"+path] = content
			}
			dir := filepath.Join(t.TempDir(), "oak", "kit.git")
			check(t, rig.Import(dir, []rig.Commit{{Tag: "v1.0.0", Files: files}}))
			u := newUser(t, registry.URL)
			u.capped(1, `^error: .*\n +bad[:/].*`+c.cause, "install", rig.FileURL(dir), "--skill", "bad", "--allow-unsigned")
			u.env = append(u.env, registry.AdminEnv()...)
			u.capped(0, `bad.*`+c.cause, "repo", "add", rig.FileURL(dir), "--namespace", c.name)
			u.run(0, "info", c.name+"/good")
			u.run(1, "info", c.name+"/bad")
		})
	}
}

// The files are sparse, and far larger than the cap.
func TestHugeLocalFilesAreRefusedUnread(t *testing.T) {
	t.Parallel()
	for file, cause := range map[string]string{"data.bin": "64 MiB", "SKILL.md": "2 MiB", "skill.toml": "64 KiB"} {
		u := newcomer(t)
		u.run(0, "init")
		for _, name := range []string{file, "SKILL.md"} {
			put(t, filepath.Join(u.project, "bad", name), "---\ndescription: Does a job.\n---\n")
		}
		check(t, os.Truncate(filepath.Join(u.project, "bad", file), 4*capClientBytes))
		u.capped(1, `(?s)^error: \./bad.*`+file+`.*`+cause, "install", "./bad")
		u.capped(1, cause, "lint", "bad")
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestRequestsPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	registry := cappedRegistry(t)
	check(t, publishSamples(registry, t.TempDir(), "text", "finance"))
	tooMany := func(field, item string) string {
		return `{"` + field + `":[` + strings.Repeat(item+",", api.MaxBatch) + item + "]}"
	}
	digest := string(artifact.DigestOf(nil))
	for _, c := range []struct {
		request, body string
		padding       int // bytes of it, which follow with no length given
		cause         string
	}{
		{"POST " + api.VersionsPath, tooMany("names", `"a/b"`), 0, "20,?000"},
		{"POST " + api.NoticesPath, tooMany("namespaces", `"a"`), 0, "20,?000"},
		{"POST " + api.ArtifactsPath, tooMany("artifacts", `{"name":"a/b","digest":"`+digest+`"}`), 0, "20,?000"},
		{"POST " + api.VersionsPath, "{", 16 << 20, "16 MiB"},
		{"POST /v2/" + victim + "/blobs/uploads/?digest=" + digest, "{", 256 << 10, "256 KiB"},
		{"PUT /v2/" + victim + "/manifests/" + digest, "{", 16 << 10, "16 KiB"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		body := io.MultiReader(strings.NewReader(c.body), io.LimitReader(spaces{}, int64(c.padding)))
		req, err := http.NewRequestWithContext(t.Context(), method, registry.URL+path, body)
		check(t, err)
		req.Header.Set("Authorization", "Bearer "+registry.Token)
		res, err := http.DefaultClient.Do(req)
		check(t, err)
		answer, err := io.ReadAll(res.Body)
		check(t, err)
		check(t, res.Body.Close())
		if res.StatusCode != http.StatusRequestEntityTooLarge || !regexp.MustCompile(c.cause).Match(answer) {
			t.Errorf("%s: want 413 and %s, got %s %s", c.request, c.cause, res.Status, answer)
		}
	}
	newUser(t, registry.URL).run(0, "install", victimSpec)
}

// Git stores the second version of a large file as a change to the first, which is read in another way.
func TestLargeSkillsArriveWhole(t *testing.T) {
	t.Parallel()
	var lines []byte
	for i := int64(0); len(lines) < 17<<20; i++ {
		lines = append(strconv.AppendInt(append(lines, "\x00\xff"...), i, 10), strings.Repeat(" ", 1000)...)
	}
	contents := map[string]string{"1.0.0": string(lines), "1.1.0": string(lines[1<<20:]) + string(lines[:1<<20])}
	dir := filepath.Join(t.TempDir(), "oak", "kit.git")
	check(t, rig.Import(dir, []rig.Commit{
		{Tag: "v1.0.0", Files: map[string]string{"big/SKILL.md": "---\ndescription: Does a job.\n---\n", "big/data.bin": contents["1.0.0"]}},
		{Tag: "v1.1.0", Files: map[string]string{"big/data.bin": contents["1.1.0"]}},
	}))
	_, err := rig.Git(dir, time.Now(), "repack", "-adfq")
	check(t, err)
	registry := startRegistry(t)
	check(t, registry.Publish(rig.FileURL(dir), "oak"))
	for version, compress := range map[string]string{"1.0.0": "SKILLPKG_COMPRESS=1", "1.1.0": "SKILLPKG_COMPRESS="} {
		u := newUser(t, registry.URL)
		u.env = append(u.env, compress)
		u.run(0, "install", "oak/big@"+version)
		got, err := os.ReadFile(filepath.Join(u.skills(), "big", "data.bin"))
		if check(t, err); string(got) != contents[version] {
			t.Errorf("%s is not what was tagged", version)
		}
	}
}
