package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// MaxBytes is the limit on a patch file: room to replace all of the largest skill.
const MaxBytes = 3 * artifact.MaxBytes

// A Patch is a parsed patch file. It is safe for concurrent use.
type Patch struct {
	files []*gitdiff.File
	paths map[string]*gitdiff.File
	data  []byte // which the literals are read from
}

// Normalize undoes what an editor or a checkout did to a whole patch file: a
// byte order mark, UTF-16, or CRLF even on the headers. Other carriage returns
// belong to the patched files, and stay.
func Normalize(data []byte) []byte {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		if decoded, err := text.Decode(data); err == nil {
			return []byte(decoded)
		}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	_, header, _ := bytes.Cut(data, []byte("diff --git "))
	if header, _, _ = bytes.Cut(header, []byte("\n")); bytes.HasSuffix(header, []byte("\r")) {
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data
}

// Parse reads a patch in git's format, with paths below the skill's folder.
// The result refers to data, which must not change.
func Parse(data []byte) (*Patch, error) {
	if len(data) > MaxBytes {
		return nil, fault.TooLarge.New("it is over the limit of 192 MiB")
	}
	data = Normalize(data)
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(bytes.Clone(data), '\n') // an editor trimmed it
	}
	lines := outline(data)
	files, _, err := gitdiff.Parse(bytes.NewReader(lines))
	if err != nil {
		return nil, fault.Invalid.New("%s", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	if len(files) == 0 {
		return nil, fault.Invalid.New("it holds no changes in git's patch format")
	}
	seen := map[string]*gitdiff.File{}
	for _, f := range files {
		if err := artifact.CheckPath(pathOf(f)); err != nil {
			return nil, fault.Invalid.New("%w", err)
		}
		if err = check(f); seen[pathOf(f)] != nil {
			err = errors.New("it is changed twice")
		}
		if err != nil {
			return nil, fault.Invalid.New("%s: %w", pathOf(f), err)
		}
		seen[pathOf(f)] = f
	}
	if hasStrayChanges(lines, files) {
		return nil, fault.Invalid.New("it has + or - lines outside its hunks: an @@ line counts too few")
	}
	return &Patch{files, seen, data}, nil
}

func pathOf(f *gitdiff.File) string { return cmp.Or(f.NewName, f.OldName) }

func check(f *gitdiff.File) error {
	switch {
	case f.IsRename || f.IsCopy || !f.IsNew && !f.IsDelete && f.OldName != f.NewName:
		return errors.New("renames are not supported; write one as a deleted and an added file")
	case f.IsNew && f.IsDelete:
		return errors.New("it is both added and deleted")
	case f.IsBinary && (f.BinaryFragment == nil || f.OldOIDPrefix == ""):
		return errors.New("the binary file's content or index line is missing")
	}
	for _, mode := range []os.FileMode{f.OldMode, f.NewMode} {
		if mode != 0 && mode&^0o777 != 0o100000 {
			return fmt.Errorf("mode %o is not a regular file's", mode)
		}
	}
	for _, fragment := range f.TextFragments {
		if err := fragment.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// hasStrayChanges catches a line added by hand to the end of a hunk, which the
// parser, like git, would pass over as a comment.
func hasStrayChanges(data []byte, files []*gitdiff.File) bool {
	isChange := func(line string) bool {
		return (line[0] == '+' || line[0] == '-') && !strings.HasPrefix(line, "+++") && !strings.HasPrefix(line, "--")
	}
	stray := 0
	inNote := true // what stands above the first hunk is the user's, and may be a list
	for line := range bytes.Lines(data) {
		inNote = inNote && !bytes.HasPrefix(line, []byte("@@ -"))
		if !inNote && isChange(string(line)) {
			stray++
		}
	}
	for _, f := range files {
		for _, fragment := range f.TextFragments {
			for _, line := range fragment.Lines {
				if isChange(line.String()) {
					stray--
				}
			}
		}
	}
	return stray > 0
}

func hunksOf(f *gitdiff.File) []diff.Hunk {
	kinds := [...]diff.Kind{gitdiff.OpContext: diff.Keep, gitdiff.OpDelete: diff.Delete, gitdiff.OpAdd: diff.Insert}
	hunks := make([]diff.Hunk, len(f.TextFragments))
	for i, t := range f.TextFragments {
		hunks[i] = diff.Hunk{OldStart: int(t.OldPosition), OldLines: int(t.OldLines), NewStart: int(t.NewPosition), NewLines: int(t.NewLines)}
		for _, line := range t.Lines {
			hunks[i].Lines = append(hunks[i].Lines, diff.Line{Kind: kinds[line.Op], Text: line.Line})
		}
	}
	return hunks
}
