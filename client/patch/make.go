// Package patch saves the edits to a skill as a git patch, and applies one to
// the same or another version of the skill.
package patch

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
)

// Make returns the patch file that turns original into edited, which is empty
// if they are the same.
func Make(original, edited artifact.Stream) ([]byte, error) {
	changes, err := diff.Compare(original, edited)
	if err != nil {
		return nil, err
	}
	literals, err := binaryContents(changes, edited)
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
		write(f.Header())
		out.WriteString("GIT binary patch\n")
		out.WriteString(literals[f.Path].String())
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
	before, after := f.Old.Text, f.New.Text
	t := newTarget(before)
	for context := 2 * diff.Context; context <= most; context *= 2 {
		if !t.isAmbiguous(f.Hunks) {
			return
		}
		f.Hunks = diff.Hunks(before, after, context)
	}
}

// binaryContents returns the whole new content of each binary change, by path.
func binaryContents(changes []diff.File, edited artifact.Stream) (literals map[string]*gitdiff.BinaryFragment, err error) {
	literals = map[string]*gitdiff.BinaryFragment{}
	for _, f := range changes {
		if f.Binary { // empty, which is right for a deleted file
			if literals[f.Path], err = literal(bytes.NewReader(nil)); err != nil {
				return nil, err
			}
		}
	}
	if len(literals) == 0 {
		return literals, nil
	}
	return literals, edited(func(f artifact.File, content io.Reader) (err error) {
		if literals[f.Path] != nil {
			literals[f.Path], err = literal(content)
		}
		return err
	})
}

func literal(content io.Reader) (*gitdiff.BinaryFragment, error) {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	size, err := io.Copy(w, content)
	err = errors.Join(err, w.Close())
	return &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: size, RawData: packed.Bytes()}, err
}
