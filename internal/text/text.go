// Package text reads files as people save them and words as people type them.
package text

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file, with LF line ends. The file is UTF-8
// unless a byte order mark says UTF-16.
func Decode(data []byte) (string, error) {
	size := len(data)
	if IsUTF16(data) {
		size = size / 2 * 3
	}
	out, _, err := transform.Append(byMark(), make([]byte, 0, size), data)
	if !utf8.Valid(out) { // which is far quicker than to let ToValidUTF8 find nothing
		out = bytes.ToValidUTF8(out, []byte("\uFFFD"))
	}
	return strings.ReplaceAll(share(out), "\r\n", "\n"), err
}

func byMark() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// share spares a copy of data, which must not change from now on.
func share(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// NewDecoder passes a file on to w as Decode reads it, but leaves its line ends and faulty bytes.
func NewDecoder(w io.Writer) io.WriteCloser { return transform.NewWriter(w, byMark()) }

// Nearest returns the candidate that word is most likely a slip for: at most
// one edit in three characters away, and never more than three. Letter case
// is free. Of equally near candidates the first wins.
func Nearest(word string, candidates []string) (string, bool) {
	w := []rune(strings.ToLower(word))
	limit := min(3, max(1, len(w)/3))
	best, found := "", false
	for _, candidate := range candidates {
		c := []rune(strings.ToLower(candidate))
		if max(len(c)-len(w), len(w)-len(c)) > limit {
			continue
		}
		if d := distance(w, c); d <= limit && d < max(len(w), len(c)) {
			best, found, limit = candidate, true, d-1
		}
	}
	return best, found
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b []rune) int {
	older, prev, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range prev {
		prev[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := prev[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, prev[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, prev, row = prev, row, older
	}
	return prev[len(b)]
}
