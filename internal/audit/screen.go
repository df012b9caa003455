package audit

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/text"
)

// maxHeld is how much of a file Screen reads ahead. Most files fit, and go on in one piece.
const maxHeld = 256 << 10

// Screen hands the files on to next, and returns the findings of File that
// block an install. Clean text costs it one pass over the bytes. Only a file
// that seems to hide text is read again, whole.
func Screen(files artifact.Stream, next func(artifact.File, io.Reader) error) ([]finding.Finding, error) {
	suspects := map[string]bool{}
	err := files(func(f artifact.File, content io.Reader) error {
		suspect, err := watch(f, content, next)
		if suspect {
			suspects[f.Path] = true
		}
		return err
	})
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	var found []finding.Finding
	err = files(func(f artifact.File, content io.Reader) error {
		if !suspects[f.Path] {
			return nil
		}
		data, err := artifact.Load(content, f.Size)
		if err != nil {
			return err
		}
		source, err := text.View(data)
		more := hiddenIn(f.Path, data, source) // no other rule blocks
		finding.Sort(more)
		found = append(found, more...)
		return err
	})
	return slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Level != finding.Block }), err
}

// watch hands one file on to next, and reports whether it may have a finding that blocks.
func watch(f artifact.File, content io.Reader, next func(artifact.File, io.Reader) error) (bool, error) {
	var head []byte
	var err error
	if _, held := content.(*artifact.Held); held {
		head, err = artifact.Load(content, f.Size)
		content = io.LimitReader(content, 0) // Load leaves it unread
	} else {
		head, err = text.ReadForScan(f.Path, min(f.Size, maxHeld), content)
	}
	if err != nil {
		return false, err
	}
	whole := func(rest io.Reader) io.Reader {
		if int64(len(head)) == f.Size {
			return artifact.Hold(head)
		}
		return io.MultiReader(bytes.NewReader(head), rest)
	}
	if text.IsBinary(f.Path, head) {
		return false, next(f, whole(content))
	}
	var raw, decoded watcher
	watchers, flush := io.Writer(&raw), func() error { return nil }
	if text.IsUTF16(head) {
		decoder := text.NewDecoder(&decoded)
		watchers, flush = io.MultiWriter(&raw, decoder), decoder.Close
	}
	if _, err := watchers.Write(head); err != nil {
		return false, err
	}
	rest := io.TeeReader(content, watchers)
	if err := next(f, whole(rest)); err != nil {
		return false, err
	}
	_, err = io.Copy(io.Discard, rest) // what next left unread
	err = cmp.Or(err, flush())
	return raw.suspect || decoded.suspect, err
}

// seamBytes is more than it takes to tell that a run blocks: the character
// before it, a flag's code and a longRun, at four bytes each.
const seamBytes = 128

// A watcher looks for blocking runs in a text that is written to it in pieces.
// It misses none, but may suspect a harmless run that is cut in two.
type watcher struct {
	tail    []byte
	suspect bool
}

func (w *watcher) Write(p []byte) (int, error) {
	first := len(w.tail) == 0
	w.tail = append(w.tail, p[:min(len(p), seamBytes)]...)
	w.suspect = w.suspect || !first && blocks(w.tail) || blocks(p)
	last := w.tail
	if len(p) > seamBytes {
		last = p
	}
	w.tail = append(w.tail[:0], last[max(0, len(last)-seamBytes):]...)
	return len(p), nil
}

func blocks(data []byte) bool {
	for s := range HiddenCharacters(data) {
		if s.Level == finding.Block {
			return true
		}
	}
	return false
}
