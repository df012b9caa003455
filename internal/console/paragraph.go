package console

import "strings"

// OnTerminal reports whether stdout is read by a person rather than a program.
func (c *Console) OnTerminal() bool { return c.out.width > 0 }

// Paragraph writes pieces of text to stdout, indented, and wrapped to the terminal's width.
func (c *Console) Paragraph(pieces ...Styled) {
	const indent = "  "
	var text []rune
	var codes []string
	for _, piece := range pieces {
		for _, r := range Clean(piece.text) {
			text, codes = append(text, r), append(codes, piece.code)
		}
	}
	var b strings.Builder
	for start := 0; start < len(text); {
		end := start + lineLength(text[start:], max(c.out.width-len(indent), 20))
		b.WriteString(indent)
		for from := start; start < end; from = start {
			for start < end && codes[start] == codes[from] {
				start++
			}
			b.WriteString(c.out.render(Styled{string(text[from:start]), codes[from]}))
		}
		b.WriteString("\n")
		for start < len(text) && text[start] == ' ' {
			start++
		}
	}
	c.write(c.out, b.String())
}

// lineLength returns how much of text goes on a line: up to a space or a Chinese character, if there is one.
func lineLength(text []rune, width int) int {
	gap := 0
	for i, r := range text {
		if r == ' ' || runeColumns(r) == 2 {
			gap = i
		}
		if width -= runeColumns(r); width < 0 {
			if gap > 0 {
				return gap
			}
			return i
		}
	}
	return len(text)
}
