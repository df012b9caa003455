package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A version is a file and git's name for its content. Without Open, it is the
// author's file, which is left in its stream.
type version struct {
	artifact.File
	id string
}

func versionOf(content []byte) version {
	return version{artifact.NewFile("", false, content), diff.ID(content)}
}

// Apply returns the patched files, in no set order. They may be another version
// than the patch was made for: a hunk follows its lines to the one place that
// they moved to, and a change that is there already is no fault. Anything else
// is a fault.Conflict, with the rejected hunk as its detail.
func (p *Patch) Apply(files Files) (artifact.Stream, error) {
	byPath := maps.Clone(files.byPath)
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
		result, err := p.newVersion(change, old, exists)
		if err != nil {
			return nil, err
		}
		if change.IsDelete {
			delete(byPath, path)
			continue
		}
		// Compressed files could fill the memory before the check at the end.
		if written += result.Size; written > artifact.MaxBytes {
			return nil, fault.TooLarge.New("%q takes the skill over its limit of 64 MiB", path)
		}
		result.Path, result.Executable = path, old.Executable
		if change.NewMode != 0 {
			result.Executable = change.NewMode&0o100 != 0
		}
		byPath[path] = result
	}
	var patched []artifact.File
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		patched = append(patched, byPath[path].File)
	}
	if err := artifact.CheckFiles(patched); err != nil {
		return nil, fault.Conflict.New("the result is no valid skill: %w", err)
	}
	return files.stream.Fill(patched), nil
}

// Files are what a patch has to know of a skill.
type Files struct {
	stream artifact.Stream
	byPath map[string]version
}

// Read prepares a skill for Apply. It holds only the files that hunks or a delta refer to.
func (p *Patch) Read(original artifact.Stream) (Files, error) {
	files := Files{original, map[string]version{}}
	return files, original(func(f artifact.File, content io.Reader) (err error) {
		v := version{File: f}
		v.Open = nil
		switch change := p.paths[f.Path]; {
		case change == nil:
		case len(change.TextFragments) > 0 && f.Size <= diff.MaxTextBytes, change.IsBinary && !isLiteral(change):
			data := make([]byte, f.Size) // a copy, since it outlives the visit
			_, err = io.ReadFull(content, data)
			v = version{artifact.NewFile(f.Path, f.Executable, data), diff.ID(data)}
		default:
			v.id, err = diff.ReadID(content, f.Size)
		}
		files.byPath[f.Path] = v
		return err
	})
}

func isLiteral(change *gitdiff.File) bool {
	return change.IsBinary && change.BinaryFragment.Method == gitdiff.BinaryPatchLiteral
}

func (p *Patch) newVersion(change *gitdiff.File, old version, exists bool) (version, error) {
	path := pathOf(change)
	switch {
	case change.IsNew:
		added, err := p.edit(change, versionOf(nil))
		if err == nil && exists && added.id != old.id {
			err = reject(fault.Conflict.New("%s: the patch adds this file, but there is another by that name", path), hunksOf(change)...)
		}
		return added, err
	case change.IsDelete:
		if rest, err := p.edit(change, old); err != nil || rest.Size > 0 {
			return old, fault.Conflict.New("%s: the patch deletes this file, but it has changed", path)
		}
		return old, nil
	}
	return p.edit(change, old)
}

// replace returns a binary file's new content. A literal is checked, and stays in the patch.
func (p *Patch) replace(change *gitdiff.File, old version) (version, error) {
	fragment := change.BinaryFragment
	if !isLiteral(change) {
		var out bytes.Buffer
		content, err := old.Read()
		if err == nil {
			err = gitdiff.Apply(&out, bytes.NewReader(content), change, gitdiff.WithMaxBinaryFragmentBytes(artifact.MaxBytes))
		}
		return versionOf(out.Bytes()), err
	}
	if fragment.Size > artifact.MaxBytes {
		return old, errors.New("it is over the limit of 64 MiB")
	}
	f := artifact.File{Size: fragment.Size, Open: func() (io.ReadCloser, error) { return openLiteral(p.data, fragment.RawData) }}
	content, err := f.Open()
	if err != nil {
		return old, err
	}
	defer content.Close()
	id, err := diff.ReadID(content, f.Size)
	return version{f, id}, err
}

func (p *Patch) edit(change *gitdiff.File, old version) (version, error) {
	path := pathOf(change)
	// A patch without IDs is taken at its word about line numbers.
	isOriginal := change.IsNew || strings.HasPrefix(old.id, change.OldOIDPrefix)
	isResult := change.NewOIDPrefix != "" && strings.HasPrefix(old.id, change.NewOIDPrefix)
	switch {
	case change.IsBinary && isOriginal:
		result, err := p.replace(change, old)
		if err != nil {
			return old, fault.Invalid.New("%s: %w", path, err)
		}
		return result, nil
	case change.IsBinary && isResult, !change.IsBinary && len(change.TextFragments) == 0:
		return old, nil
	case change.IsBinary:
		return old, fault.Conflict.New("%s: the patch replaces this binary file, but it has changed", path)
	}
	var content []byte
	var err error
	if old.Open != nil {
		if content, err = old.Read(); err != nil {
			return old, err
		}
	}
	if old.Open == nil || !diff.IsText(content) {
		return old, reject(fault.Conflict.New("%s: the file is now binary, or too large to patch by line", path), hunksOf(change)...)
	}
	t, hunks := newTarget(string(content)), hunksOf(change)
	// The IDs alone prove nothing, since the hunks may have been edited by hand.
	if isResult && !slices.ContainsFunc(hunks, func(h diff.Hunk) bool { return !t.hasAt(max(h.NewStart-1, 0), without(diff.Delete, h)) }) {
		return old, nil
	}
	content, err = t.apply(path, hunks, isOriginal)
	return versionOf(content), err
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
