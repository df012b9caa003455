package console

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Styled is text with a look, which a Console applies where colour is welcome.
type Styled struct {
	text string
	code string
}

// Plain has no look.
func Plain(text string) Styled { return Styled{text, ""} }

// Bold is for names.
func Bold(text string) Styled { return Styled{text, "1"} }

// Dim is for what matters least.
func Dim(text string) Styled { return Styled{text, "2"} }

// Red is for errors and removals.
func Red(text string) Styled { return Styled{text, "1;31"} }

// Green is for success and additions.
func Green(text string) Styled { return Styled{text, "32"} }

// Yellow is for warnings and changes.
func Yellow(text string) Styled { return Styled{text, "33"} }

// Cyan is for hints.
func Cyan(text string) Styled { return Styled{text, "36"} }

func (s stream) render(t Styled) string {
	if !s.color || t.code == "" || t.text == "" {
		return Clean(t.text)
	}
	return "\x1b[" + t.code + "m" + Clean(t.text) + "\x1b[0m"
}

func (s stream) format(format string, args []any) string {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Styled:
			safe[i] = s.render(arg)
		case int, int64, float64, bool:
			safe[i] = arg
		default:
			safe[i] = Clean(fmt.Sprint(arg))
		}
	}
	return fmt.Sprintf(format, safe...)
}

// Clean returns text on one line, without anything that a terminal would obey.
func Clean(text string) string { return clean(text, false) }

func clean(text string, keepLayout bool) string {
	if !strings.ContainsFunc(text, isControl) && utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	inSequence := false
	for i, r := range text {
		switch {
		case r == '[' && i > 0 && text[i-1] == 0x1b:
			inSequence = true
		case inSequence && r >= ' ' && r <= '~':
			inSequence = r < '@'
		case r == '\n' || r == '\t':
			if inSequence = false; !keepLayout {
				r = ' '
			}
			b.WriteRune(r)
		case !isControl(r):
			inSequence = false
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Count returns "1 skill" or "2 skills".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
