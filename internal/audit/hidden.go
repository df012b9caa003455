package audit

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/finding"
)

// A Span is a stretch of a text, in bytes, that a rule objects to.
type Span struct {
	Start, End int
	Rule       string
	Level      finding.Level
}

const (
	blackFlag = 0x1F3F4
	tagBase   = 0xE0000 // a tag character is this plus an ASCII code

	oddRun  = 3 // invisible characters in a row that no script needs
	longRun = 8 // and that no slip in copying explains
)

func isTag(r rune) bool         { return tagBase <= r && r <= tagBase+0x7F }
func isSelector(r rune) bool    { return 0xFE00 <= r && r <= 0xFE0F || isHanSelector(r) }
func isHanSelector(r rune) bool { return 0xE0100 <= r && r <= 0xE01EF }
func isOverride(r rune) bool    { return r == 0x202D || r == 0x202E }
func isEmbedding(r rune) bool   { return 0x202A <= r && r <= 0x202C || 0x2066 <= r && r <= 0x2069 }
func isMark(r rune) bool        { return r == 0x200E || r == 0x200F || r == 0x061C }

// isInvisible reports whether r is one of Unicode's default ignorable code points.
func isInvisible(r rune) bool {
	switch {
	case r < 0x2000:
		return r == 0xAD || r == 0x34F || r == 0x61C || r == 0x115F || r == 0x1160 || r == 0x17B4 || r == 0x17B5 || 0x180B <= r && r <= 0x180F
	case r < 0x2070:
		return 0x200B <= r && r <= 0x200F || 0x202A <= r && r <= 0x202E || r >= 0x2060
	case r < 0xFE00:
		return r == 0x3164
	}
	return r <= 0xFE0F || r == 0xFEFF || r == 0xFFA0 || 0xFFF0 <= r && r <= 0xFFF8 ||
		0x1BCA0 <= r && r <= 0x1BCA3 || 0x1D173 <= r && r <= 0x1D17A || tagBase <= r && r <= 0xE0FFF
}

// nextRun returns the first run of invisible characters at or after from, which
// is empty if there is none. This loop is all that clean text costs.
func nextRun(text []byte, from int) (start, end int) {
	start = -1
	for i := from; i < len(text); {
		for start < 0 && i+16 < len(text) && (binary.LittleEndian.Uint64(text[i:])|binary.LittleEndian.Uint64(text[i+8:]))&0x8080808080808080 == 0 {
			i += 16
		}
		for start < 0 && i+1 < len(text) && text[i] < utf8.RuneSelf {
			i++
		}
		r, size := utf8.DecodeRune(text[i:])
		if hidden := isInvisible(r); hidden && start < 0 {
			start = i
		} else if !hidden && start >= 0 {
			return start, i
		}
		i += size
	}
	if start < 0 {
		return len(text), len(text)
	}
	return start, len(text)
}

// HiddenCharacters yields the runs of invisible characters in UTF-8 text, but
// for those that emoji and the world's scripts need.
func HiddenCharacters(text []byte) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		var known, rightToLeft bool
		for start, end := nextRun(text, 0); start < end; start, end = nextRun(text, end) {
			r := run{text: text[start:end], first: start == 0}
			r.before, _ = utf8.DecodeLastRune(text[:start])
			r.after, _ = utf8.DecodeRune(text[end:])
			if !known && bytes.ContainsFunc(r.text, func(c rune) bool { return isMark(c) || isEmbedding(c) }) {
				known, rightToLeft = true, bytes.ContainsFunc(text, isRightToLeft)
			}
			if rule, level := r.judge(rightToLeft); rule != "" && !yield(Span{start, end, rule, level}) {
				return
			}
		}
	}
}

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// A run is invisible characters, and the visible ones on either side.
type run struct {
	text          []byte
	before, after rune
	first         bool // in its file
}

// judge returns no rule for an ordinary run.
func (r run) judge(rightToLeft bool) (string, finding.Level) {
	if r.first {
		r.text = bytes.TrimPrefix(r.text, []byte("\uFEFF"))
	}
	if r.before == blackFlag {
		r.text = r.text[flagLength(r.text):]
	}
	foreign := func(c rune) bool { return c >= utf8.RuneSelf && c != utf8.RuneError }
	var count, selectors, hanSelectors, embeddings, stray int
	for _, c := range string(r.text) {
		switch count++; {
		case isTag(c):
			return UnicodeTags, finding.Block
		case isOverride(c):
			return BidiOverride, finding.Block
		case isHanSelector(c):
			hanSelectors++
		case isSelector(c):
			if selectors++; selectors > 1 || !foreign(r.before) && !strings.ContainsRune("#*0123456789", r.before) {
				stray++
			}
		case isEmbedding(c):
			embeddings++
		case isMark(c) && rightToLeft:
		case !foreign(r.before) && !foreign(r.after):
			stray++
		}
	}
	switch {
	case hanSelectors > 0 && (hanSelectors+selectors > 1 || !unicode.Is(unicode.Han, r.before)), selectors > oddRun:
		return VariationSelectors, finding.Block
	case count >= longRun:
		return ZeroWidth, finding.Block
	case embeddings > 0 && !rightToLeft:
		return BidiControl, finding.Warning
	case count-embeddings > oddRun, stray >= oddRun:
		return ZeroWidth, finding.Warning
	case stray > 0:
		return ZeroWidth, finding.Note
	}
	return "", ""
}

// flagLength returns the bytes of a region's code at the start of run. Only the
// flags that fonts draw count: any code at all could spell a text, flag by flag.
func flagLength(run []byte) int {
	for _, code := range []string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f", "gbnir\x7f", "ustx\x7f", "usca\x7f", "caqc\x7f", "esct\x7f"} {
		if tags := strings.Map(func(r rune) rune { return r + tagBase }, code); bytes.HasPrefix(run, []byte(tags)) {
			return len(tags)
		}
	}
	return 0
}
