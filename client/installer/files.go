package installer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// Files returns the folder's files, litter aside. Where the system has no
// executable bits, those of like stand in.
func (f *Folder) Files(like []artifact.File) ([]artifact.File, error) {
	executable := map[string]bool{}
	for _, file := range like {
		executable[file.Path] = file.Executable && !hasModes
	}
	files := make([]artifact.File, len(f.files))
	for i, seen := range f.files {
		if !seen.info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is a link or a special file, which a skill cannot hold", seen.path)
		}
		files[i] = artifact.File{
			Path:       seen.path,
			Executable: seen.info.Mode()&0o100 != 0 || executable[seen.path],
			Size:       seen.info.Size(),
			Open:       func() (io.ReadCloser, error) { return os.Open(filepath.Join(f.Path, seen.path)) },
		}
	}
	return files, nil
}
