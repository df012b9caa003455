package diff

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's name for a file, not a security check
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// Past these, a file is compared as a whole, which bounds time and memory.
const (
	MaxTextBytes = 4 << 20
	maxTextLines = 200_000
)

// maxKeptBytes is what a survey holds in case it differs, which spares most skills a second pass.
const maxKeptBytes = 1 << 20

// A Side is a file before or after a change.
type Side struct {
	ID         string `json:"id"` // as git names the content
	Size       int    `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	Text       string `json:"-"` // empty if the file is binary

	sum    [sha256.Size]byte // decides what is equal, since two files can be made to share an ID
	binary bool
}

// sides are one state of a skill, by path.
type sides map[string]*Side

// survey hashes every file, and reads the small ones.
func survey(files artifact.Stream) (sides, error) {
	all, room, buffer := sides{}, int64(maxKeptBytes), make([]byte, 32<<10)
	return all, files(func(f artifact.File, content io.Reader) (err error) {
		s, sum := &Side{Size: int(f.Size), Executable: f.Executable}, sha256.New()
		if f.Size <= room {
			room -= f.Size
			err = s.read(io.TeeReader(content, sum))
		} else {
			// The wrapper hides WriterTo, which would allocate a buffer for each file.
			_, err = io.CopyBuffer(sum, struct{ io.Reader }{content}, buffer)
		}
		all[f.Path], s.sum = s, [sha256.Size]byte(sum.Sum(nil))
		return err
	})
}

// complete reads the files that the survey only hashed.
func (all sides) complete(files artifact.Stream) error {
	for _, s := range all {
		if s.ID == "" {
			return files(func(f artifact.File, content io.Reader) error {
				if s := all[f.Path]; s != nil && s.ID == "" {
					return s.read(content)
				}
				return nil
			})
		}
	}
	return nil
}

// read names the content, and keeps it if it is text.
func (s *Side) read(content io.Reader) (err error) {
	if s.binary = s.Size > MaxTextBytes; s.binary {
		s.ID, err = ReadID(content, int64(s.Size))
		return err
	}
	data, err := artifact.Load(content, int64(s.Size))
	if s.ID, s.binary = ID(data), !IsText(data); !s.binary {
		s.Text = string(data)
	}
	return err
}

// IsText reports whether content is compared line by line.
func IsText(content []byte) bool {
	return len(content) <= MaxTextBytes && bytes.IndexByte(content, 0) < 0 && bytes.Count(content, []byte{'\n'}) <= maxTextLines
}

// ID returns git's name for a file with this content.
func ID(content []byte) string {
	id := newID(int64(len(content)))
	id.Write(content)
	return hex.EncodeToString(id.Sum(nil))
}

// ReadID is ID for content that is not in memory. It fails if that has another size.
func ReadID(content io.Reader, size int64) (string, error) {
	id := newID(size)
	n, err := io.Copy(id, io.LimitReader(content, size+1))
	if err == nil && n != size {
		err = fmt.Errorf("its content is not %d bytes long, as stated", size)
	}
	return hex.EncodeToString(id.Sum(nil)), err
}

func newID(size int64) hash.Hash {
	id := sha1.New() //nolint:gosec // see the import
	fmt.Fprintf(id, "blob %d\x00", size)
	return id
}
