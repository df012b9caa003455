package patch

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Touches reports whether Apply has to read the file at path.
func (p *Patch) Touches(path string) bool { return p.paths[path] }

// Apply returns the patched files, sorted by path. They may be another version
// than the patch was made for: a hunk follows its lines to the one place that
// they moved to, and a change that is there already is no fault. Anything else
// is a fault.Conflict, with the rejected hunk as its detail.
func (p *Patch) Apply(files []artifact.File) ([]artifact.File, error) {
	byPath := make(map[string]artifact.File, len(files))
	for _, f := range files {
		byPath[f.Path] = f
	}
	var written int64
	for _, change := range p.files {
		path := pathOf(change)
		old, exists := byPath[path]
		if !exists && !change.IsNew {
			if change.IsDelete {
				continue
			}
			return nil, reject(fault.Conflict.New("%s: the file is gone", path), hunksOf(change)...)
		}
		content, err := newContent(change, old, exists)
		if err != nil {
			return nil, err
		}
		if change.IsDelete {
			delete(byPath, path)
			continue
		}
		// Compressed files could fill the memory before the check at the end.
		if written += int64(len(content)); written > artifact.MaxBytes {
			return nil, fault.TooLarge.New("%q takes the skill over its limit of 64 MiB", path)
		}
		executable := old.Executable
		if change.NewMode != 0 {
			executable = change.NewMode&0o100 != 0
		}
		byPath[path] = artifact.NewFile(path, executable, content)
	}
	patched := slices.SortedFunc(maps.Values(byPath), func(a, b artifact.File) int { return strings.Compare(a.Path, b.Path) })
	if err := artifact.CheckFiles(patched); err != nil {
		return nil, fault.Conflict.New("the result is no valid skill: %w", err)
	}
	return patched, nil
}

func newContent(change *gitdiff.File, old artifact.File, exists bool) (content []byte, err error) {
	path := pathOf(change)
	if exists {
		if content, err = old.Read(); err != nil {
			return nil, err
		}
	}
	switch {
	case change.IsNew:
		added, err := edit(change, nil)
		if err == nil && exists && !bytes.Equal(added, content) {
			err = reject(fault.Conflict.New("%s: the patch adds this file, but there is another by that name", path), hunksOf(change)...)
		}
		return added, err
	case change.IsDelete:
		if rest, err := edit(change, content); err != nil || len(rest) > 0 {
			return nil, fault.Conflict.New("%s: the patch deletes this file, but it has changed", path)
		}
		return nil, nil
	}
	return edit(change, content)
}

func edit(change *gitdiff.File, content []byte) ([]byte, error) {
	path, id := pathOf(change), diff.ID(content)
	// A patch without IDs is taken at its word about line numbers.
	isOriginal := change.IsNew || strings.HasPrefix(id, change.OldOIDPrefix)
	isResult := change.NewOIDPrefix != "" && strings.HasPrefix(id, change.NewOIDPrefix)
	switch {
	case change.IsBinary && isOriginal:
		var out bytes.Buffer
		if err := gitdiff.Apply(&out, bytes.NewReader(content), change, gitdiff.WithMaxBinaryFragmentBytes(artifact.MaxBytes)); err != nil {
			return nil, fault.Invalid.New("%s: %w", path, err)
		}
		return out.Bytes(), nil
	case change.IsBinary && isResult, !change.IsBinary && len(change.TextFragments) == 0:
		return content, nil
	case change.IsBinary:
		return nil, fault.Conflict.New("%s: the patch replaces this binary file, but it has changed", path)
	case !diff.IsText(content):
		return nil, reject(fault.Conflict.New("%s: the file is now binary, or too large to patch by line", path), hunksOf(change)...)
	}
	t, hunks := newTarget(string(content)), hunksOf(change)
	// The IDs alone prove nothing, since the hunks may have been edited by hand.
	if isResult && !slices.ContainsFunc(hunks, func(h diff.Hunk) bool { return !t.hasAt(max(h.NewStart-1, 0), without(diff.Delete, h)) }) {
		return content, nil
	}
	return t.apply(path, hunks, isOriginal)
}

func (t *target) apply(path string, hunks []diff.Hunk, trustNumbers bool) ([]byte, error) {
	rejectAt := func(h diff.Hunk, err error) error {
		lead := slices.IndexFunc(h.Lines, func(l diff.Line) bool { return l.Kind != diff.Keep })
		return reject(fault.Conflict.New("%s:%d: %w", path, max(h.OldStart+lead, 1), err), h)
	}
	spots := make([]spot, len(hunks))
	for i, h := range hunks {
		s, ok := t.stated(h)
		if !ok || !trustNumbers {
			var err error
			if s, err = t.locate(h); err != nil {
				return nil, rejectAt(h, err)
			}
		}
		spots[i] = s
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return a.start - b.start })
	var out bytes.Buffer
	write := func(lines []string) {
		for _, line := range lines {
			out.WriteString(line)
		}
	}
	done := 0
	for _, s := range spots {
		if s.start < done {
			return nil, rejectAt(s.hunk, errors.New("this edit overlaps another"))
		}
		write(t.lines[done:s.start])
		write(without(diff.Delete, s.hunk))
		done = s.end
	}
	write(t.lines[done:])
	return out.Bytes(), nil
}

// reject shows the hunks below err.
func reject(err error, hunks ...diff.Hunk) error {
	const most = 40
	var lines []string
	for _, h := range hunks {
		for _, line := range h.Unified() {
			lines = append(lines, strings.TrimRight(line.Text, "\r\n"))
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return fault.Detail(err, lines...)
}
