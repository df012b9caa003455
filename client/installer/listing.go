package installer

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Listing says what a folder holds, litter aside, sorted by path.
type Listing []FileSum

// A FileSum stands for one file's content and mode.
type FileSum struct {
	Path       string `json:"path"`
	Sum        string `json:"sum"` // hex SHA-256; empty for what is not a regular file
	Executable bool   `json:"exec,omitzero"`
}

// Windows has no executable bits to keep, so none to compare.
const hasModes = runtime.GOOS != "windows"

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Add adds a file, and copies its content to each of also.
func (l *Listing) Add(f artifact.File, content io.Reader, also ...io.Writer) error {
	var buffer []byte
	if _, inMemory := content.(*artifact.Held); !inMemory {
		pooled := buffers.Get().(*[128 << 10]byte)
		defer buffers.Put(pooled)
		// The wrapper hides WriterTo, which would allocate a buffer for each file.
		buffer, content = pooled[:], struct{ io.Reader }{content}
	}
	sum := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(append(also, sum)...), content, buffer); err != nil {
		return err
	}
	if !skill.IsLitter(f.Path) {
		l.insert(FileSum{f.Path, hex.EncodeToString(sum.Sum(nil)), f.Executable && hasModes})
	}
	return nil
}

func (l *Listing) insert(f FileSum) {
	if runtime.GOOS == "darwin" {
		f.Path = norm.NFC.String(f.Path) // either form opens the file, and HFS+ lists only the other
	}
	at, _ := l.find(f.Path)
	*l = slices.Insert(*l, at, f)
}

func (l Listing) find(path string) (int, bool) {
	return slices.BinarySearchFunc(l, path, func(f FileSum, path string) int { return strings.Compare(f.Path, path) })
}

// An Edit is one way in which a folder differs from what it should hold.
type Edit struct {
	Path string `json:"path"`
	How  string `json:"how"` // edited, added, deleted or "mode changed"
}

// Edits returns how actual differs from l.
func (l Listing) Edits(actual Listing) []Edit {
	var edits []Edit
	for _, f := range actual {
		switch at, ok := l.find(f.Path); {
		case !ok:
			edits = append(edits, Edit{f.Path, "added"})
		case l[at].Sum != f.Sum:
			edits = append(edits, Edit{f.Path, "edited"})
		case l[at].Executable != f.Executable:
			edits = append(edits, Edit{f.Path, "mode changed"})
		}
	}
	for _, f := range l {
		if _, ok := actual.find(f.Path); !ok {
			edits = append(edits, Edit{f.Path, "deleted"})
		}
	}
	return edits
}

// A Folder is what a quick look at a skill's place found.
type Folder struct {
	Path string
	// Stamp changes whenever a file does, without the cost of reading them.
	Stamp string

	exists bool
	files  []seenFile
}

type seenFile struct {
	path string
	info fs.FileInfo
}

// Look lists the folder at path, which need not exist.
func Look(path string) (*Folder, error) {
	f := &Folder{Path: path, exists: true}
	if err := f.walk(""); err != nil {
		info, statErr := os.Lstat(path)
		switch {
		case errors.Is(statErr, fs.ErrNotExist):
			f.exists = false
		case statErr == nil && !info.IsDir():
			f.files = []seenFile{{".", info}} // a file, or a link to no folder, is in the way
		default:
			return nil, err
		}
	}
	f.Stamp = stamp(f.files)
	return f, nil
}

// Looker returns Look for many folders in dirs. It spares the look for each where a whole dir is absent or empty.
func Looker(dirs []string) func(path string) (*Folder, error) {
	vacant := map[string]bool{}
	for _, dir := range dirs {
		f, err := os.Open(dir)
		if err == nil {
			_, err = f.Readdirnames(1)
			f.Close()
		}
		vacant[dir] = errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF)
	}
	nothing := stamp(nil)
	return func(path string) (*Folder, error) {
		if vacant[filepath.Dir(path)] {
			return &Folder{Path: path, Stamp: nothing}, nil
		}
		return Look(path)
	}
}

func (f *Folder) walk(prefix string) error {
	entries, err := os.ReadDir(filepath.Join(f.Path, prefix))
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch path := prefix + e.Name(); {
		case e.IsDir():
			// With the slash, a folder such as drafts~ does not pass for an editor's backup.
			if !skill.IsLitter(path + "/") {
				err = f.walk(path + "/")
			}
		case !skill.IsLitter(path):
			var info fs.FileInfo
			info, err = e.Info()
			f.files = append(f.files, seenFile{path, info})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Empty reports whether there is nothing here that could be lost.
func (f *Folder) Empty() bool { return len(f.files) == 0 }

// Read hashes the folder's files.
func (f *Folder) Read() (Listing, error) {
	var l Listing
	for _, seen := range f.files {
		if !seen.info.Mode().IsRegular() {
			l.insert(FileSum{Path: seen.path})
			continue
		}
		file, err := os.Open(filepath.Join(f.Path, seen.path))
		if err != nil {
			return nil, err
		}
		err = l.Add(artifact.File{Path: seen.path, Executable: seen.info.Mode()&0o100 != 0}, file)
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// stamp covers the inode and its change time, which no editor can set back
// and no copy of the project shares.
func stamp(files []seenFile) string {
	slices.SortFunc(files, func(a, b seenFile) int { return strings.Compare(a.path, b.path) })
	var b []byte
	for _, f := range files {
		inode, changed := identity(f.info)
		b = append(append(b, f.path...), 0)
		for _, n := range []int64{f.info.Size(), f.info.ModTime().UnixNano(), int64(f.info.Mode()), int64(inode), changed} {
			b = binary.LittleEndian.AppendUint64(b, uint64(n))
		}
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:16])
}
