package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// entries puts files below the folder top, adds their folders, and sorts them.
func entries(top string, files []file) (list []file) {
	byPath := map[string]file{top + "/": {mode: fs.ModeDir | 0o755}}
	for _, f := range files {
		byPath[top+"/"+f.path] = f
		for dir := path.Dir(f.path); dir != "."; dir = path.Dir(dir) {
			byPath[top+"/"+dir+"/"] = file{mode: fs.ModeDir | 0o755}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		list = append(list, file{name, byPath[name].mode, byPath[name].data})
	}
	return list
}

func writeTarGz(w io.Writer, top string, files []file, when time.Time) error {
	zw := gzip.NewWriter(w)
	tw := tar.NewWriter(zw)
	for _, f := range entries(top, files) {
		h := &tar.Header{
			Typeflag: tar.TypeReg, Name: f.path, Mode: int64(f.mode.Perm()), Size: int64(len(f.data)),
			ModTime: when, Uname: "root", Gname: "root", Format: tar.FormatGNU,
		}
		if f.mode.IsDir() {
			h.Typeflag = tar.TypeDir
		}
		if err := tw.WriteHeader(h); err != nil {
			return err
		}
		if _, err := tw.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(tw.Close(), zw.Close())
}

func writeZip(w io.Writer, top string, files []file, when time.Time) error {
	zw := zip.NewWriter(w)
	for _, f := range entries(top, files) {
		h := &zip.FileHeader{Name: f.path, Method: zip.Deflate, Modified: when}
		h.SetMode(f.mode)
		member, err := zw.CreateHeader(h)
		if err != nil {
			return err
		}
		if _, err := member.Write(f.data); err != nil {
			return err
		}
	}
	return zw.Close()
}
