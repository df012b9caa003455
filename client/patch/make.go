// Package patch saves the edits to a skill as a git patch, and applies one to
// the same or another version of the skill.
package patch

import (
	"bytes"
	"compress/zlib"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
)

// Make returns the patch file that turns original into edited, which is empty
// if they are the same.
func Make(original, edited []artifact.File) ([]byte, error) {
	if err := artifact.CheckFiles(edited); err != nil {
		return nil, err
	}
	changes, err := diff.Compare(original, edited)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	write := func(lines []diff.Line) {
		for _, line := range lines {
			out.WriteString(line.Text)
		}
	}
	for _, f := range changes {
		if !f.Binary {
			widen(&f)
			write(f.Unified())
			continue
		}
		fragment, err := literal(f.New)
		if err != nil {
			return nil, err
		}
		write(f.Header())
		out.WriteString("GIT binary patch\n" + fragment.String())
	}
	return out.Bytes(), nil
}

// widen adds context while a hunk fits more than one place of a file that
// repeats itself, or else any change by the author would stop it.
func widen(f *diff.File) {
	const most = 16 * diff.Context
	if f.Status != diff.Edited {
		return
	}
	before, after := string(f.Old.Content), string(f.New.Content)
	t := newTarget(before)
	for context := 2 * diff.Context; context <= most; context *= 2 {
		if !t.isAmbiguous(f.Hunks) {
			return
		}
		f.Hunks = diff.Hunks(before, after, context)
	}
}

// literal holds a binary file's whole new content.
func literal(side *diff.Side) (*gitdiff.BinaryFragment, error) {
	if side == nil {
		side = &diff.Side{}
	}
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	if _, err := w.Write(side.Content); err != nil {
		return nil, err
	}
	err := w.Close()
	return &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(side.Size), RawData: packed.Bytes()}, err
}
