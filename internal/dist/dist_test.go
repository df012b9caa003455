package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// newcomer is the environment of a user with an empty home folder.
func newcomer(t *testing.T) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
}

// The test builds what is committed, as a newcomer would get it.
func TestShippedBinariesDoTheMainJob(t *testing.T) {
	checkout, err := rig.Checkout()
	check(t, err)
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil {
		t.Skip("this test clones the checkout, which is no git repository")
	}
	// go test reuses a result until a file that the test looked at changes, as this one does with each commit.
	_, _ = os.Stat(filepath.Join(checkout, ".git", "logs", "HEAD"))

	// Only Go's caches are shared, so that nothing is fetched or compiled twice.
	env := append(newcomer(t), "GOPROXY=off")
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		env = append(env, name+"="+run(t, checkout, nil, "go", "env", name))
	}
	run(t, checkout, env, "go", "telemetry", "off") // its background process would write to the home folder as that is removed
	clone, built := t.TempDir(), filepath.Join(t.TempDir(), "bin")
	run(t, clone, env, "git", "clone", "-q", "--depth=1", "--no-tags", rig.FileURL(checkout), ".")
	commit := run(t, clone, env, "git", "rev-parse", "--short", "HEAD")
	check(t, os.WriteFile(filepath.Join(clone, "new.txt"), nil, 0o644))
	run(t, clone, env, "make", "build")
	check(t, os.Rename(filepath.Join(clone, "bin"), built))

	check(t, os.Remove(filepath.Join(clone, "new.txt")))
	run(t, clone, env, "git", "tag", "v1.2.3")
	run(t, clone, env, "make", "dist", "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := "skillpkg_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	archive, err := os.ReadFile(filepath.Join(clone, "dist", name+".tar.gz"))
	check(t, err)
	sums, err := os.ReadFile(filepath.Join(clone, "dist", "SHA256SUMS"))
	check(t, err)
	if line := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); !strings.Contains(string(sums), line) {
		t.Errorf("SHA256SUMS lacks %q:\n%s", line, sums)
	}
	unpacked := filepath.Join(unpack(t, archive), name)
	for _, path := range []string{"README.md", "docs/commands.md", "man/skillpkg.1", "man/skillpkg-registry.1", "completions/skillpkg.bash", "completions/skillpkg-registry.zsh"} {
		_, err := os.Stat(filepath.Join(unpacked, path))
		check(t, err)
	}
	check(t, os.RemoveAll(clone))

	t.Run("clone", func(t *testing.T) { mainJob(t, built, commit+"-dirty") })
	t.Run("archive", func(t *testing.T) { mainJob(t, unpacked, "v1.2.3") })
}

func unpack(t *testing.T, archive []byte) string {
	t.Helper()
	dir := t.TempDir()
	zr, err := gzip.NewReader(bytes.NewReader(archive))
	check(t, err)
	for tr := tar.NewReader(zr); ; {
		h, err := tr.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		check(t, err)
		path, mode := filepath.Join(dir, h.Name), h.FileInfo().Mode()
		if mode.IsDir() {
			check(t, os.Mkdir(path, mode))
			continue
		}
		data, err := io.ReadAll(tr)
		check(t, errors.Join(err, os.WriteFile(path, data, mode)))
	}
}

func mainJob(t *testing.T, bin, version string) {
	repo, project, env := t.TempDir(), t.TempDir(), newcomer(t)
	for _, program := range []string{"skillpkg", "skillpkg-registry"} {
		if got, want := run(t, project, env, filepath.Join(bin, program), "--version"), program+" version "+version; got != want {
			t.Errorf("--version says %q, want %q", got, want)
		}
	}
	const text = "---\nname: memo\ndescription: Writes a memo.\n---\nKeep it short.\n"
	check(t, os.WriteFile(filepath.Join(repo, "SKILL.md"), []byte(text), 0o644))
	check(t, rig.Release(repo, time.Now(), "v1.0.0"))
	r := &rig.Registry{Bin: bin, Data: t.TempDir()}
	check(t, r.Start())
	t.Cleanup(func() { check(t, r.Stop()) })
	check(t, r.Publish(rig.FileURL(repo), "oak"))

	skillpkg := func(args ...string) { run(t, project, env, filepath.Join(bin, "skillpkg"), args...) }
	installed := func() {
		if got, err := os.ReadFile(filepath.Join(project, ".claude", "skills", "memo", "SKILL.md")); string(got) != text {
			t.Errorf("installed %q (%v), want %q", got, err, text)
		}
		skillpkg("verify", "--offline")
	}
	skillpkg("init", "--registry", r.URL)
	skillpkg("install", "oak/memo@^1")
	installed()
	skillpkg("vendor")

	// With no registry and no cache, only the vendor folder is left.
	check(t, errors.Join(r.Stop(), os.RemoveAll(filepath.Join(project, ".claude")), os.RemoveAll(filepath.Join(project, ".skillpkg"))))
	env = newcomer(t)
	skillpkg("install", "--frozen")
	installed()
}

var (
	sample = []file{{"skillpkg", 0o755, []byte("odd")}, {"man/skillpkg.1", 0o644, []byte("page")}, {"completions/skillpkg.zsh", 0o644, nil}, {"completions/skillpkg.ps1", 0o644, nil}}
	noon   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

func TestArchivesIgnoreTheOrderOfFiles(t *testing.T) {
	reversed := slices.Clone(sample)
	slices.Reverse(reversed)
	var a, b bytes.Buffer
	check(t, errors.Join(writeZip(&a, "top", sample, noon), writeZip(&b, "top", reversed, noon)))
	zr, err := zip.NewReader(bytes.NewReader(a.Bytes()), int64(a.Len()))
	check(t, err)
	if last := zr.File[len(zr.File)-1]; last.Name != "top/skillpkg" || last.Mode() != 0o755 || !last.Modified.Equal(noon) {
		t.Errorf("the last member is %s, %s, %s", last.Name, last.Mode(), last.Modified)
	}
	check(t, errors.Join(writeTarGz(&a, "top", sample, noon), writeTarGz(&b, "top", reversed, noon)))
	if !bytes.Equal(a.Bytes(), b.Bytes()) {
		t.Error("the archives differ")
	}
}

func TestDpkgReadsThePackage(t *testing.T) {
	dpkg, dir := testenv.Tool(t, "dpkg-deb"), t.TempDir()
	var b bytes.Buffer
	check(t, deb{"1.2.3~rc.1", "arm64", "Test <test@example.com>", noon}.write(&b, sample))
	check(t, os.WriteFile(filepath.Join(dir, "p.deb"), b.Bytes(), 0o644))
	if got := run(t, dir, nil, dpkg, "--show", "p.deb"); got != "skillpkg\t1.2.3~rc.1" {
		t.Errorf("dpkg-deb shows %q", got)
	}
	run(t, dir, nil, dpkg, "--extract", "p.deb", "root")
	tree, err := rig.ReadTree(filepath.Join(dir, "root"))
	check(t, err)
	if len(tree) != 3 || !strings.HasSuffix(tree["usr/bin/skillpkg"], "executable=true") ||
		tree["usr/share/man/man1/skillpkg.1.gz"] == "" || tree["usr/share/zsh/vendor-completions/_skillpkg"] == "" {
		t.Errorf("the package holds %v", tree)
	}
}

func TestDebVersion(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.3":                       "1.2.3",
		"v1.2.3-rc.1":                  "1.2.3~rc.1",
		"v1.2.3-4-gabc1234":            "1.2.3+4.gabc1234",
		"v1.2.3-rc.1-4-gabc1234-dirty": "1.2.3~rc.1+4.gabc1234+dirty",
		"abc1234":                      "0~20260301120000.gabc1234",
	} {
		if got := debVersion(described, noon); got != want {
			t.Errorf("debVersion(%q) = %q, want %q", described, got, want)
		}
	}
}
