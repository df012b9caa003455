package index

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Folder is a Tree on disk, without .git and litter. It reads each part when
// first needed and remembers it: open the folder again to see changes.
type Folder struct {
	*Tree
	root *os.Root
}

// OpenFolder reads the folder dir, and nothing outside it. To let a skill's
// symlinks reach the rest of its project, open the project and Load the skill.
func OpenFolder(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.NotFound.New("there is no folder %s", dir)
	} else if err != nil {
		return nil, err
	}
	objects := folderObjects{root: root}
	if runtime.GOOS == "windows" {
		objects.executables = stagedExecutables(dir)
	}
	repo := NewRepo(objects, filepath.Base(dir))
	repo.byPath = true
	return &Folder{repo.Tree("."), root}, nil
}

// Close releases the folder. Its files cannot be opened afterwards.
func (f *Folder) Close() error { return f.root.Close() }

// folderObjects uses paths as ids. That of a symlink starts with linkMark.
type folderObjects struct {
	root        *os.Root
	executables map[string]bool // where the file system has no such bit
}

const linkMark = "\x00"

func (f folderObjects) Tree(id ID) ([]Entry, error) {
	found, err := fs.ReadDir(f.root.FS(), string(id))
	if err != nil {
		return nil, ofOneFile(err)
	}
	entries := make([]Entry, 0, len(found))
	for _, d := range found {
		if strings.EqualFold(d.Name(), ".git") || skill.IsLitter(d.Name()) {
			continue
		}
		e := Entry{d.Name(), KindOther, ID(join(string(id), d.Name()))}
		switch {
		case d.IsDir():
			e.Kind = KindTree
		case d.Type()&fs.ModeSymlink != 0:
			e.Kind, e.ID = KindSymlink, linkMark+e.ID
		case d.Type().IsRegular():
			info, err := d.Info()
			if err != nil {
				return nil, ofOneFile(err)
			}
			e.Kind = kindOf(0o100000 | uint64(info.Mode().Perm()))
			if f.executables[string(e.ID)] {
				e.Kind = KindExecutable
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (f folderObjects) Size(id ID) (int64, error) {
	if name, isLink := strings.CutPrefix(string(id), linkMark); isLink {
		to, err := f.root.Readlink(name)
		return int64(len(to)), ofOneFile(err)
	}
	info, err := f.root.Lstat(string(id))
	if err != nil {
		return 0, ofOneFile(err)
	}
	return info.Size(), nil
}

func (f folderObjects) Open(id ID, _ int64) (io.ReadCloser, error) {
	if name, isLink := strings.CutPrefix(string(id), linkMark); isLink {
		to, err := f.root.Readlink(name)
		return io.NopCloser(strings.NewReader(filepath.ToSlash(to))), ofOneFile(err)
	}
	file, err := f.root.Open(string(id))
	if err != nil {
		return nil, ofOneFile(err)
	}
	return file, nil
}

// ofOneFile marks the errors that spoil one skill and leave the others readable.
func ofOneFile(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrInvalid) {
		return fault.Invalid.New("%w", err)
	}
	return err
}
