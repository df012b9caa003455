package audit

import (
	"bytes"
	"io"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/text"
)

// Screen hands a file's content on to next, and returns the findings of File
// that block an install. Clean text costs it one pass over the bytes.
func Screen(f artifact.File, content io.Reader, next func(artifact.File, io.Reader) error) ([]finding.Finding, error) {
	var data []byte
	var err error
	if _, held := content.(*artifact.Held); held {
		data, err = artifact.Load(content, f.Size)
	} else {
		data, err = text.ReadForScan(f.Path, f.Size, content)
	}
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) < f.Size: // only the start of a binary file
		return nil, next(f, io.MultiReader(bytes.NewReader(data), content))
	case text.IsBinary(f.Path, data):
		return nil, next(f, artifact.Hold(data))
	}
	var found []finding.Finding
	if text.IsUTF16(data) || blocks(data) {
		all, err := File(f.Path, data)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(all, func(f finding.Finding) bool { return f.Level != finding.Block })
	}
	return found, next(f, artifact.Hold(data))
}

func blocks(data []byte) bool {
	for s := range HiddenCharacters(data) {
		if s.Level == finding.Block {
			return true
		}
	}
	return false
}
