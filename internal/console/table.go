package console

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Table writes rows to stdout in aligned columns. On a terminal it adds the
// header, and cuts the last column to fit.
func (c *Console) Table(header []string, rows [][]Styled) {
	if c.out.width > 0 && len(header) > 0 {
		titles := make([]Styled, len(header))
		for i, title := range header {
			titles[i] = Dim(title)
		}
		rows = append([][]Styled{titles}, rows...)
	}
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(Clean(cell.text)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line, used := "", 0
		for i, cell := range row {
			cell.text = Clean(cell.text)
			if i == len(widths)-1 && c.out.width > 0 {
				cell.text = truncate(cell.text, max(c.out.width-used, 20))
			}
			line += c.out.render(cell) + strings.Repeat(" ", widths[i]-columns(cell.text)+2)
			used += widths[i] + 2
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	c.write(c.out, b.String())
}

// columns returns how wide text is on a terminal, where Chinese takes two cells a character.
func columns(text string) (n int) {
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	if r <= unicode.MaxASCII {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	return 1
}

func truncate(text string, limit int) string {
	if columns(text) <= limit {
		return text
	}
	used := 0
	for i, r := range text {
		if used += runeColumns(r); used >= limit {
			return text[:i] + "…"
		}
	}
	return text
}

// Menu writes numbered choices to stderr, each cut to the terminal's width.
func (c *Console) Menu(names, descriptions []string) {
	widest := 0
	for _, name := range names {
		widest = max(widest, columns(name))
	}
	for i, name := range names {
		padding := strings.Repeat(" ", widest-columns(name))
		c.Notef("%4d  %s%s  %s", i+1, Bold(name), padding, Dim(truncate(Clean(descriptions[i]), max(c.err.width-widest-9, 10))))
	}
}
