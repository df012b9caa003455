package rig

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Tree describes each file below a folder, by its slash-separated path.
type Tree map[string]string

func describe(content []byte, info fs.FileInfo) string {
	return fmt.Sprintf("%x executable=%t", sha256.Sum256(content), info.Mode()&0o100 != 0)
}

// ReadTree notes the content and executable bit of each file, and the target of each link.
func ReadTree(dir string) (Tree, error) { return readTree(dir, false) }

// Snapshot is ReadTree with folders and the files' times, so that even
// writing the same bytes again shows as a change. It leaves out only what
// taking a project's lock creates.
func Snapshot(dir string) (Tree, error) {
	tree, err := readTree(dir, true)
	for _, path := range []string{".skillpkg", ".skillpkg/.gitignore", ".skillpkg/lock"} {
		delete(tree, path)
	}
	return tree, err
}

func readTree(dir string, exact bool) (Tree, error) {
	tree, fsys := Tree{}, os.DirFS(dir)
	return tree, fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			if exact {
				tree[path] = "folder"
			}
			return nil
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(fsys, path)
			tree[path] = "link to " + target
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(fsys, path)
		tree[path] = describe(content, info)
		if exact {
			tree[path] += " " + info.ModTime().String()
		}
		return err
	})
}

// Add puts the files at or below path into t under the name as. It follows
// links, as packing a skill does, and leaves out those that dangle.
func (t Tree) Add(as, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !info.IsDir() {
		content, err := os.ReadFile(path)
		t[as] = describe(content, info)
		return err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		err = errors.Join(err, t.Add(as+"/"+entry.Name(), filepath.Join(path, entry.Name())))
	}
	return err
}

// Diff lists how got differs from t, one path a line. It is empty if they are equal.
func (t Tree) Diff(got Tree) string {
	var lines []string
	for path, want := range t {
		if have, ok := got[path]; !ok {
			lines = append(lines, "missing: "+path)
		} else if have != want {
			lines = append(lines, "changed: "+path)
		}
	}
	for path := range got {
		if _, ok := t[path]; !ok {
			lines = append(lines, "added: "+path)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// Flip changes one byte, the first of text, in each file at or below root
// that holds text. It is an error if none does.
func Flip(root, text string) error {
	found := false
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		at := bytes.Index(content, []byte(text))
		if err != nil || at < 0 {
			return err
		}
		found = true
		content[at] ^= 1
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := os.Chmod(path, info.Mode()|0o200); err != nil {
			return err
		}
		return os.WriteFile(path, content, 0)
	})
	if err == nil && !found {
		return fmt.Errorf("no file in %s holds %q", root, text)
	}
	return err
}
