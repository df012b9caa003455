package console

import (
	"fmt"
	"strings"
)

// Listing writes lines of a file to stdout. Tabs stay, and so do CRLF line ends
// in a pipe. Other controls are spelt out, not dropped: a reader who reviews
// the lines must see that they are there.
func (c *Console) Listing(lines []Styled) {
	var b strings.Builder
	for _, line := range lines {
		text, end := strings.TrimSuffix(line.text, "\n"), "\n"
		if bare, ok := strings.CutSuffix(text, "\r"); ok && c.out.width == 0 {
			text, end = bare, "\r\n"
		}
		if c.out.color && line.code != "" {
			b.WriteString("\x1b[" + line.code + "m")
			end = "\x1b[0m" + end
		}
		for _, r := range text {
			switch {
			case r == '\t' || !isControl(r):
				b.WriteRune(r)
			case r < ' ':
				b.WriteString("^" + string('@'+r))
			default:
				fmt.Fprintf(&b, "<U+%04X>", r)
			}
		}
		b.WriteString(end)
	}
	c.write(c.out, b.String())
}
