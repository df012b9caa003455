package installer

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestOnlyFinishedBuildsReachANewFolder(t *testing.T) {
	// Each build is a skill's folder and its one file. One named "bad" is given up.
	for name, test := range map[string]struct{ builds, want, reserved []string }{
		"all finished":  {[]string{"a/one", "b/two"}, []string{"a/one", "b/two"}, nil},
		"one given up":  {[]string{"a/one", "b/bad"}, []string{"a/one"}, nil},
		"built again":   {[]string{"a/one", "a/two"}, []string{"a/two"}, nil},
		"then given up": {[]string{"a/one", "a/bad", "b/two"}, []string{"b/two"}, nil},
		"tried again":   {[]string{"a/bad", "a/one"}, []string{"a/one"}, nil},
		"reserved":      {[]string{"a/one"}, []string{"a/one"}, []string{"a"}},
		"never started": {[]string{"a/one"}, []string{"a/one"}, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			dir := filepath.Join(root, ".agents", "skills")
			w, err := Open(t.Context(), root, func() {})
			if err != nil {
				t.Fatal(err)
			}
			defer w.Close()
			for _, folder := range test.reserved {
				w.Reserve(t.Context(), []string{filepath.Join(dir, folder)})
			}
			for _, path := range test.builds {
				folder, file, _ := strings.Cut(path, "/")
				build, err := w.Build([]Target{{Folder: &Folder{Path: filepath.Join(dir, folder)}}})
				if err == nil {
					err = build.Add(artifact.File{Path: file}, strings.NewReader(""))
				}
				if err != nil {
					t.Fatal(err)
				}
				if file != "bad" {
					build.Finish(Record{})
				}
			}
			if _, err := w.Commit(); err != nil {
				t.Fatal(err)
			}
			if got, _ := fs.Glob(os.DirFS(dir), "*/*"); !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
			if folders, _ := os.ReadDir(dir); len(folders) != len(test.want) {
				t.Errorf("got the folders %v for %v", folders, test.want)
			}
		})
	}
}
