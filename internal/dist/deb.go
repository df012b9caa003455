package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"time"
)

// A deb is a Debian binary package: see deb(5).
type deb struct {
	version, arch, maintainer string
	time                      time.Time
}

const controlFormat = `Package: skillpkg
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Depends: git
Recommends: ca-certificates
Section: devel
Priority: optional
Description: package manager and registry for Agent Skills
 skillpkg installs skills by version range, locks them and verifies their
 signatures. skillpkg-registry turns git tags into signed OCI artifacts.
`

// write packages the files of a release archive.
func (d deb) write(w io.Writer, files []file) error {
	var installed []file
	kib := 0
	for _, f := range files {
		if f.path = debPath(f); f.path == "" {
			continue
		}
		if path.Ext(f.path) == ".gz" {
			var packed bytes.Buffer
			zw := gzip.NewWriter(&packed)
			_, err := zw.Write(f.data)
			if err := errors.Join(err, zw.Close()); err != nil {
				return err
			}
			f.data = packed.Bytes()
		}
		installed = append(installed, f)
		kib += (len(f.data) + 1023) / 1024
	}
	fields := fmt.Appendf(nil, controlFormat, d.version, d.arch, d.maintainer, kib)
	var control, data bytes.Buffer
	if err := errors.Join(writeTarGz(&control, ".", []file{{"control", 0o644, fields}}, d.time), writeTarGz(&data, ".", installed, d.time)); err != nil {
		return err
	}
	ar := bytes.NewBufferString("!<arch>\n")
	for _, f := range []file{{"debian-binary", 0o644, []byte("2.0\n")}, {"control.tar.gz", 0o644, control.Bytes()}, {"data.tar.gz", 0o644, data.Bytes()}} {
		fmt.Fprintf(ar, "%-16s%-12d%-6d%-6d100%-5o%-10d`\n%s", f.path, d.time.Unix(), 0, 0, uint32(f.mode), len(f.data), f.data)
		if len(f.data)%2 == 1 {
			ar.WriteByte('\n')
		}
	}
	_, err := ar.WriteTo(w)
	return err
}

// debPath returns where Debian keeps a file of the archive, or "" for nowhere.
func debPath(f file) string {
	dir, name := path.Split(f.path)
	program, shell, _ := strings.Cut(name, ".")
	switch {
	case f.mode&0o100 != 0:
		return "usr/bin/" + name
	case dir == "man/":
		return "usr/share/man/man1/" + name + ".gz"
	case dir == "completions/":
		return map[string]string{
			"bash": "usr/share/bash-completion/completions/" + program,
			"zsh":  "usr/share/zsh/vendor-completions/_" + program,
			"fish": "usr/share/fish/vendor_completions.d/" + name,
		}[shell]
	}
	return "usr/share/doc/skillpkg/" + f.path
}

// debVersion rewrites the output of git describe so that dpkg orders it rightly:
// a prerelease before its release, and later commits after it.
func debVersion(version string, when time.Time) string {
	version, dirty := strings.CutSuffix(version, "-dirty")
	if strings.HasPrefix(version, "v") || strings.Contains(version, ".") {
		version = regexp.MustCompile(`-(\d+)-(g[0-9a-f]+)$`).ReplaceAllString(strings.TrimPrefix(version, "v"), "+$1.$2")
		version = strings.ReplaceAll(version, "-", "~")
	} else {
		version = "0~" + when.Format("20060102150405") + ".g" + version
	}
	if dirty {
		version += "+dirty"
	}
	return version
}
