// Package patch saves the edits to a skill as a git patch, and applies one to
// the same or another version of the skill.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
)

var errEditedMeanwhile = errors.New("it changed while the patch was made")

// Make returns the patch file that turns original into edited, which is empty
// if they are the same. Of binary files it holds nothing but that result.
func Make(original, edited artifact.Stream) ([]byte, error) {
	changes, err := diff.Compare(original, edited)
	if err != nil {
		return nil, err
	}
	needsContent := func(f diff.File) bool { return f.Binary && f.New != nil }
	room := 0 // growing would hold the patch twice
	for _, f := range changes {
		if room += 1 << 10; needsContent(f) {
			room += f.New.Size / 3 * 4
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, room))
	// advance writes the next change, and those after it that need no content.
	advance := func(content io.Reader) error {
		for len(changes) > 0 && (content != nil || !needsContent(changes[0])) {
			if err := writeChange(out, changes[0], content); err != nil {
				return fmt.Errorf("%s: %w", changes[0].Path, err)
			}
			changes, content = changes[1:], nil
		}
		return nil
	}
	// One pass is enough if the files come in order.
	for err = advance(nil); err == nil && len(changes) > 0; {
		left := len(changes)
		err = edited(func(f artifact.File, content io.Reader) error {
			if len(changes) == 0 || f.Path != changes[0].Path {
				return nil
			}
			return advance(content)
		})
		if err == nil && len(changes) == left {
			err = fmt.Errorf("%s: %w", changes[0].Path, errEditedMeanwhile)
		}
	}
	return out.Bytes(), err
}

// writeChange reads content only for a binary file that is not deleted.
func writeChange(out *bytes.Buffer, f diff.File, content io.Reader) error {
	write := func(lines []diff.Line) {
		for _, line := range lines {
			out.WriteString(line.Text)
		}
	}
	if !f.Binary {
		widen(&f)
		write(f.Unified())
		return nil
	}
	if write(f.Header()); f.New == nil {
		return writeLiteral(out, 0, bytes.NewReader(nil))
	}
	return writeLiteral(out, f.New.Size, content)
}

// widen adds context while a hunk fits more than one place of a file that
// repeats itself, or else any change by the author would stop it.
func widen(f *diff.File) {
	const most = 16 * diff.Context
	if f.Status != diff.Edited {
		return
	}
	before, after := f.Old.Text, f.New.Text
	t := newTarget(before)
	for context := 2 * diff.Context; context <= most; context *= 2 {
		if !t.isAmbiguous(f.Hunks) {
			return
		}
		f.Hunks = diff.Hunks(before, after, context)
	}
}
