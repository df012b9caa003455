// Command dist writes the release archives, Debian packages and checksums. It
// is run by `make dist`, from the root of a git checkout.
package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A release is what all targets share.
type release struct {
	version string
	time    time.Time // the commit's; every file gets it
	shared  []file    // all but the binaries
	out     string
	sums    strings.Builder
}

// A file is one member of an archive.
type file struct {
	path string
	mode fs.FileMode
	data []byte
}

func main() {
	log.SetFlags(0)
	r := &release{}
	flag.StringVar(&r.version, "version", "", "what the binaries' --version says")
	flag.StringVar(&r.out, "out", "dist", "the `folder` to write to")
	flag.Parse()
	if err := r.write(flag.Args()); err != nil {
		log.Fatal("error: ", err)
	}
}

func (r *release) write(targets []string) error {
	if r.version == "" || len(targets) == 0 {
		return errors.New("a release needs a git checkout and a target: make dist TARGETS=linux/amd64")
	}
	seconds, err := git("log", "-1", "--no-show-signature", "--format=%ct")
	if err != nil {
		return err
	}
	unix, err := strconv.ParseInt(seconds, 10, 64)
	if err != nil {
		return err
	}
	r.time = time.Unix(unix, 0).UTC()
	work, err := os.MkdirTemp("", "skillpkg-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := errors.Join(r.gather(filepath.Join(work, "help")), os.MkdirAll(r.out, 0o755)); err != nil {
		return err
	}
	for _, target := range targets {
		goos, arch, _ := strings.Cut(target, "/")
		if goos == "" || arch == "" {
			return fmt.Errorf("the target %q is not OS/ARCH, as in linux/amd64", target)
		}
		if err := r.target(goos, arch, filepath.Join(work, goos+"-"+arch)); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), []byte(r.sums.String()), 0o644)
}

// gather reads the manual, and has the man pages and completions written to dir.
func (r *release) gather(dir string) (err error) {
	if err := runMake("help-files", "HELP="+dir); err != nil {
		return err
	}
	if r.shared, err = readFolder(dir, 0o644); err != nil {
		return err
	}
	names, err := git("ls-files", "-z", "README.md", "CHANGELOG.md", "docs")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(names, "\x00"), "\x00") {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		r.shared = append(r.shared, file{name, 0o644, data})
	}
	return nil
}

func (r *release) target(goos, arch, bin string) error {
	if err := runMake("build", "GOOS="+goos, "GOARCH="+arch, "BIN="+bin, "VERSION="+r.version); err != nil {
		return err
	}
	files, err := readFolder(bin, 0o755)
	if err != nil {
		return err
	}
	files = append(files, r.shared...)
	name := fmt.Sprintf("skillpkg_%s_%s_%s", strings.TrimPrefix(r.version, "v"), goos, arch)
	if goos == "windows" {
		return r.save(name+".zip", func(w io.Writer) error { return writeZip(w, name, files, r.time) })
	}
	err = r.save(name+".tar.gz", func(w io.Writer) error { return writeTarGz(w, name, files, r.time) })
	if err != nil || goos != "linux" {
		return err
	}
	maintainer, err := identity()
	if err != nil {
		return err
	}
	p := deb{version: debVersion(r.version, r.time), arch: arch, maintainer: maintainer, time: r.time}
	return r.save(fmt.Sprintf("skillpkg_%s_%s.deb", p.version, arch), func(w io.Writer) error { return p.write(w, files) })
}

// save writes one file of the release, and notes its checksum.
func (r *release) save(name string, write func(io.Writer) error) error {
	f, err := os.Create(filepath.Join(r.out, name))
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := errors.Join(write(io.MultiWriter(f, sum)), f.Close()); err != nil {
		return err
	}
	fmt.Fprintf(&r.sums, "%x  %s\n", sum.Sum(nil), name)
	log.Print(f.Name())
	return nil
}

// identity returns git's configured user, else whoever made the commit.
func identity() (string, error) {
	name, nameErr := git("config", "user.name")
	email, emailErr := git("config", "user.email")
	if cmp.Or(nameErr, emailErr) != nil {
		return git("log", "-1", "--no-show-signature", "--format=%cn <%ce>")
	}
	return name + " <" + email + ">", nil
}

func readFolder(dir string, mode fs.FileMode) (files []file, err error) {
	fsys := os.DirFS(dir)
	err = fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, path)
		files = append(files, file{path, mode, data})
		return err
	})
	return files, err
}

// runMake leaves the build flags to the Makefile.
func runMake(args ...string) error {
	cmd := exec.Command(cmp.Or(os.Getenv("MAKE"), "make"), append([]string{"-s"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("make %s: %w\n%s", args[0], err, out)
	}
	return nil
}

func git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
