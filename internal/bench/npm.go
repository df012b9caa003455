package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// An npmServer offers each skill as an npm package, from memory.
type npmServer struct {
	*httptest.Server
	packageJSON string // a project that needs them all
}

func serveNPM(files string) (*npmServer, error) {
	skills, err := os.ReadDir(files)
	if err != nil {
		return nil, err
	}
	tarballs, integrity := map[string][]byte{}, map[string]string{}
	var needs []string
	for _, s := range skills {
		name := s.Name()
		if tarballs[name], err = npmTarball(name, filepath.Join(files, name)); err != nil {
			return nil, err
		}
		sum := sha512.Sum512(tarballs[name])
		integrity[name] = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
		needs = append(needs, fmt.Sprintf(`%q:"^1.0.0"`, name))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, isTarball := strings.Cut(r.URL.Path[1:], "/")
		body := tarballs[name]
		if !isTarball {
			w.Header().Set("Content-Type", "application/json")
			body = fmt.Appendf(nil, `{"name":%[1]q,"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":%[1]q,"version":"1.0.0",`+
				`"dist":{"tarball":"http://%[2]s/%[1]s/-/%[1]s-1.0.0.tgz","integrity":%[3]q}}}}`, name, r.Host, integrity[name])
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body) // a run that lacks a file fails its check
	}))
	return &npmServer{server, `{"name":"bench","dependencies":{` + strings.Join(needs, ",") + "}}"}, nil
}

func npmTarball(name, dir string) ([]byte, error) {
	var b bytes.Buffer
	zw := gzip.NewWriter(&b)
	tw := tar.NewWriter(zw)
	add := func(path string, mode fs.FileMode, content []byte) error {
		if err := tw.WriteHeader(&tar.Header{Name: "package/" + path, Mode: int64(mode.Perm()), Size: int64(len(content))}); err != nil {
			return err
		}
		_, err := tw.Write(content)
		return err
	}
	if err := add("package.json", 0o644, fmt.Appendf(nil, `{"name":%q,"version":"1.0.0"}`, name)); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		return add(path, info.Mode(), content)
	})
	if err == nil {
		err = tw.Close()
	}
	if err == nil {
		err = zw.Close()
	}
	return b.Bytes(), err
}
