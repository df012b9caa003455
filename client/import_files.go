package client

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/importer"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// An importFile is another tool's file, with the lock beside it.
type importFile struct {
	importer.Result
	name string // for messages
	dir  string
	err  error // why it cannot be read
}

// importFiles reads the named files, or else those that it finds.
func (p *Project) importFiles(paths []string) ([]importFile, error) {
	formats := importer.Formats()
	var known []string
	for _, format := range formats {
		if len(paths) > 0 || p.Global && format.Global || !p.Global && format.Project {
			known = append(known, format.File)
		}
	}
	if len(paths) == 0 {
		if paths = p.findImportable(known); len(paths) == 0 {
			err := fault.NotFound.New("nothing to import: found no %s", strings.Join(known, ", "))
			return nil, fault.Hint(err, "name a file with `skillpkg import FILE`; -g imports the skills in your home folder")
		}
	}
	var files []importFile
	for _, path := range paths {
		i := slices.IndexFunc(formats, func(f importer.Format) bool {
			return strings.EqualFold(filepath.Base(path), f.File) || strings.EqualFold(filepath.Base(path), f.Lock)
		})
		if i < 0 {
			return nil, fault.Hint(fault.Usage.New("%s is not a file that skillpkg can import", path), "it knows them by name: %s", strings.Join(known, ", "))
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		dir, base := realPath(filepath.Dir(path), 0), filepath.Base(path)
		if !strings.EqualFold(base, formats[i].File) {
			base = formats[i].File
		}
		f := importFile{name: p.relative(filepath.Join(dir, base)), dir: dir}
		if !slices.ContainsFunc(files, func(o importFile) bool { return o.name == f.name }) {
			f.err = f.read(formats[i], base)
			files = append(files, f)
		}
	}
	return files, nil
}

func (p *Project) findImportable(names []string) (paths []string) {
	dirs := []string{p.Root}
	if p.Global {
		dirs = nil
		if state := os.Getenv("XDG_STATE_HOME"); state != "" {
			dirs = append(dirs, filepath.Join(state, "skills"))
		}
		if home, err := os.UserHomeDir(); err == nil {
			dirs = append(dirs, filepath.Join(home, ".agents"))
		}
	}
	for _, dir := range dirs {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}

func (f *importFile) read(format importer.Format, base string) error {
	data, err := readImportable(filepath.Join(f.dir, base))
	if err != nil {
		return err
	}
	var lock []byte
	if format.Lock != "" {
		if lock, err = readImportable(filepath.Join(f.dir, format.Lock)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	result, err := format.Parse(data, lock)
	if err == nil {
		f.Result = *result
	}
	return err
}

func readImportable(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, importer.MaxFileBytes+1))
}
