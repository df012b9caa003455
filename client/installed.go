package client

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// An Installed skill lies in Dir exactly as it passed the gate.
type Installed struct {
	*lockfile.Entry
	Dir    string
	MayRun bool // as far as the profile goes

	files installer.Listing
	stamp string // of Dir, from before the files were checked
	shelf *Shelf
}

// Current reports whether verifying the skill again would give the same result.
// Its cost does not grow with the number of skills.
func (s *Installed) Current() bool { return s.untouched() && s.shelf.Current() }

func (s *Installed) untouched() bool { return stampOf(s.Dir) == s.stamp }

// Files returns the slash-separated paths of the skill's files, sorted.
func (s *Installed) Files() []string {
	paths := make([]string, len(s.files))
	for i, f := range s.files {
		paths[i] = f.Path
	}
	return paths
}

// Sum returns the verified SHA-256 of a file, in hex. It is empty for a path
// that ReadFile does not serve, such as a link.
func (s *Installed) Sum(path string) string {
	for _, f := range s.files {
		if f.Path == path {
			return f.Sum
		}
	}
	return ""
}

// Stream hands read one of Files, of which it may take as much as it likes.
// What it saw counts only if Stream returns nil, which says that the file still
// has the content that was verified. Any other path is a fault.NotFound.
func (s *Installed) Stream(path string, read func(content io.Reader, size int64) error) error {
	sum := s.Sum(path)
	if sum == "" {
		return fault.NotFound.New("%s has no file %.200q", s.Name, path)
	}
	changed := func() error { return fault.Refused.New("%s: %s has changed since it was verified", s.Name, path) }
	// O_NONBLOCK means nothing to a file, but spares os four calls to set and unset it.
	f, err := os.OpenFile(filepath.Join(s.Dir, path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return changed()
	}
	defer f.Close()
	hash := sha256.New()
	content := io.TeeReader(f, hash)
	info, err := f.Stat()
	if err == nil {
		err = read(content, info.Size())
	}
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", s.Name, path, err)
	} else if hex.EncodeToString(hash.Sum(nil)) != sum {
		return changed()
	}
	return nil
}

// ReadFile is Stream for a whole file.
func (s *Installed) ReadFile(path string) ([]byte, error) {
	var data bytes.Buffer
	if err := s.readInto(&data, path); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

func (s *Installed) readInto(data *bytes.Buffer, path string) error {
	return s.Stream(path, func(content io.Reader, size int64) error {
		data.Grow(int(size) + bytes.MinRead)
		_, err := data.ReadFrom(content)
		return err
	})
}

var docBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Doc reads the skill's SKILL.md.
func (s *Installed) Doc() (*skill.Doc, error) {
	data := docBuffers.Get().(*bytes.Buffer)
	defer docBuffers.Put(data) // Parse keeps none of it
	data.Reset()
	if err := s.readInto(data, skill.DocFile); err != nil {
		return nil, err
	}
	return skill.Parse(data.Bytes(), s.Folder())
}
