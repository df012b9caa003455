// Package samples turns testdata/samples into real git repositories, with the
// same commit ids on every machine, for the demo and the tests.
package samples

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// A Repository is the history of one sample repository.
type Repository struct {
	Name      string    `toml:"name"`
	Namespace string    `toml:"namespace"`
	Releases  []Release `toml:"releases"`

	source string
}

// A Release is one commit: the files that changed, and its tags.
type Release struct {
	Folder string    `toml:"folder"`
	Date   time.Time `toml:"date"`
	Tags   []string  `toml:"tags"`
}

// Load reads the samples of the checkout that the working directory is in.
func Load() ([]Repository, error) {
	root, err := rig.Checkout()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, "testdata", "samples")
	path := filepath.Join(dir, "repositories.toml")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list struct {
		Repositories []Repository `toml:"repository"`
	}
	if err := tomlfile.Decode(path, data, &list); err != nil {
		return nil, err
	}
	for i, r := range list.Repositories {
		list.Repositories[i].source = filepath.Join(dir, r.Name)
	}
	return list.Repositories, nil
}

// Create makes the repository in parent/Name, and returns its URL.
func (r Repository) Create(parent string) (string, error) {
	dir := filepath.Join(parent, r.Name)
	for _, release := range r.Releases {
		if err := overlay(dir, filepath.Join(r.source, release.Folder)); err != nil {
			return "", err
		}
		if err := rig.Release(dir, release.Date, release.Tags...); err != nil {
			return "", err
		}
	}
	return rig.FileURL(dir), nil
}

// overlay copies the files of source into dir, over those that it has.
func overlay(dir, source string) error {
	err := fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.RemoveAll(filepath.Join(dir, path))
	})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(source))
}
