// Package diff compares two sets of a skill's files. The result is data, for a
// terminal, a web page or a patch file to render.
package diff

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git's name for a file, not a security check
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// Context is how many unchanged lines Compare shows around a change.
const Context = 3

// Past these, a file is compared as a whole, which bounds time and memory.
const (
	maxTextBytes = 4 << 20
	maxTextLines = 200_000
)

// A Status says what happened to a file.
type Status string

// The statuses. An edited file's mode may have changed too.
const (
	Added       Status = "added"
	Deleted     Status = "deleted"
	Edited      Status = "edited"
	ModeChanged Status = "mode changed"
)

// A File is the change to one path.
type File struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	Old    *Side  `json:"old,omitempty"` // nil if added
	New    *Side  `json:"new,omitempty"` // nil if deleted
	// Binary says that a side has a zero byte or is very large, so there are no hunks.
	Binary    bool   `json:"binary,omitempty"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Hunks     []Hunk `json:"hunks,omitempty"`
}

// A Side is a file before or after a change.
type Side struct {
	ID         string `json:"id"` // as git names the content
	Size       int    `json:"size"`
	Executable bool   `json:"executable,omitempty"`
	Content    []byte `json:"-"`
}

// Compare returns the files that differ, sorted by path.
func Compare(before, after []artifact.File) ([]File, error) {
	pairs := map[string][2]*artifact.File{}
	for side, files := range [][]artifact.File{before, after} {
		for i, f := range files {
			pair := pairs[f.Path]
			pair[side] = &files[i]
			pairs[f.Path] = pair
		}
	}
	changes := []File{}
	for _, path := range slices.Sorted(maps.Keys(pairs)) {
		var sides [2]*Side
		for i, f := range pairs[path] {
			if f == nil {
				continue
			}
			content, err := f.Read()
			if err != nil {
				return nil, err
			}
			sides[i] = &Side{Size: len(content), Executable: f.Executable, Content: content}
		}
		if f := (File{Path: path, Old: sides[0], New: sides[1]}); f.compare() {
			changes = append(changes, f)
		}
	}
	return changes, nil
}

// compare fills in f from its sides, and reports whether they differ.
func (f *File) compare() bool {
	switch {
	case f.Old == nil:
		f.Status = Added
	case f.New == nil:
		f.Status = Deleted
	case !bytes.Equal(f.Old.Content, f.New.Content):
		f.Status = Edited
	case f.Old.Executable != f.New.Executable:
		f.Status = ModeChanged
	default:
		return false
	}
	var texts [2]string
	for i, side := range []*Side{f.Old, f.New} {
		if side == nil {
			continue
		}
		if side.ID = ID(side.Content); IsText(side.Content) {
			texts[i] = string(side.Content)
		} else {
			f.Binary = f.Status != ModeChanged
		}
	}
	if f.Binary {
		return true
	}
	f.Hunks = Hunks(texts[0], texts[1], Context)
	for _, h := range f.Hunks {
		for _, line := range h.Lines {
			switch line.Kind {
			case Insert:
				f.Additions++
			case Delete:
				f.Deletions++
			}
		}
	}
	return true
}

// IsText reports whether content is compared line by line.
func IsText(content []byte) bool {
	return len(content) <= maxTextBytes && bytes.IndexByte(content, 0) < 0 && bytes.Count(content, []byte{'\n'}) <= maxTextLines
}

// ID returns git's name for a file with this content.
func ID(content []byte) string {
	sum := sha1.New() //nolint:gosec // see the import
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}
