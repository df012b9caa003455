// Package diff compares two sets of a skill's files. The result is data, for a
// terminal, a web page or a patch file to render.
package diff

import (

	//nolint:gosec // git's name for a file, not a security check

	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// Context is how many unchanged lines Compare shows around a change.
const Context = 3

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

// Compare returns the files that differ, sorted by path. Beyond a small
// allowance, it holds only those of them that are text.
func Compare(before, after artifact.Stream) ([]File, error) {
	a, err := survey(before)
	if err != nil {
		return nil, err
	}
	b, err := survey(after)
	if err != nil {
		return nil, err
	}
	paths := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(paths)
	changes := []File{}
	for _, path := range slices.Compact(paths) {
		if status := statusOf(a[path], b[path]); status != "" {
			changes = append(changes, File{Path: path, Status: status, Old: a[path], New: b[path]})
		} else {
			delete(a, path)
			delete(b, path)
		}
	}
	if err := a.complete(before); err != nil {
		return nil, err
	}
	if err := b.complete(after); err != nil {
		return nil, err
	}
	for i := range changes {
		changes[i].compareLines()
	}
	return changes, nil
}

// statusOf returns "" for a file that has not changed.
func statusOf(before, after *Side) Status {
	switch {
	case before == nil:
		return Added
	case after == nil:
		return Deleted
	case before.sum != after.sum:
		return Edited
	case before.Executable != after.Executable:
		return ModeChanged
	}
	return ""
}

func (f *File) compareLines() {
	var texts [2]string
	for i, side := range []*Side{f.Old, f.New} {
		if side != nil && f.Status != ModeChanged {
			texts[i], f.Binary = side.Text, f.Binary || side.binary
		}
	}
	if f.Binary {
		return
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
}
