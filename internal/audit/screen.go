package audit

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/text"
)

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Screen hands a file's content on to next, and returns the findings of File
// that block an install. Clean text costs it one pass over the bytes.
func Screen(f artifact.File, content io.Reader, next func(artifact.File, io.Reader) error) ([]finding.Finding, error) {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	data := buffer[:min(f.Size, int64(len(buffer)))]
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, err
	}
	if text.IsBinary(f.Path, data) {
		return nil, next(f, io.MultiReader(bytes.NewReader(data), content))
	}
	if int64(len(data)) < f.Size {
		data = make([]byte, f.Size)
		if _, err := io.ReadFull(content, data[copy(data, buffer[:]):]); err != nil {
			return nil, err
		}
	}
	var found []finding.Finding
	if text.IsUTF16(data) || blocks(data) {
		all, err := File(f.Path, data)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(all, func(f finding.Finding) bool { return f.Level != finding.Block })
	}
	return found, next(f, bytes.NewReader(data))
}

func blocks(data []byte) bool {
	for s := range HiddenCharacters(data) {
		if s.Level == finding.Block {
			return true
		}
	}
	return false
}
