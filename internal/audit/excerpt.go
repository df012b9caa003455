package audit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns text on one line, with its invisible and control characters
// spelt out, and tag characters as the text that they stand for.
func Visible(text string) string {
	var b strings.Builder
	inTags := false
	for _, r := range text {
		spells := tagBase+' ' <= r && r <= tagBase+'~'
		if spells && !inTags {
			b.WriteString("<tags:")
		} else if inTags && !spells {
			b.WriteByte('>')
		}
		switch inTags = spells; {
		case spells:
			b.WriteRune(r - tagBase)
		case r == '\n':
			b.WriteString(" ↵ ")
		case r == '\t':
			b.WriteByte(' ')
		case isInvisible(r) || unicode.IsControl(r) || r == 0x2028 || r == 0x2029:
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(r)
		}
	}
	if inTags {
		b.WriteByte('>')
	}
	return b.String()
}

// excerpt shows lines around the offset at.
func excerpt(lines string, at int) string {
	const before, after, margin = 60, 160, 1000
	// Secrets are masked before the cut, which could make one unrecognisable.
	from := max(0, at-margin)
	lines, at = mask(lines[from:min(len(lines), at+margin)]), at-from
	start, end := max(0, at-before), min(len(lines), at+after)
	for start > 0 && !utf8.RuneStart(lines[start]) {
		start--
	}
	for end < len(lines) && !utf8.RuneStart(lines[end]) {
		end++
	}
	shown := strings.TrimSpace(Visible(lines[start:end]))
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(lines) {
		shown += "…"
	}
	return shown
}

// mask keeps the length, and enough of each secret to tell its kind.
func mask(text string) string {
	return maskable().ReplaceAllStringFunc(text, func(s string) string { return s[:4] + strings.Repeat("*", len(s)-4) })
}
