package render

import (
	"fmt"
	"html"
	"html/template"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/finding"
)

const (
	maxLines = 20_000
	maxMarks = 2_000 // of each kind in a text
)

// A mark gives a class to a stretch of a text. Lists of them are in order and do not overlap.
type mark struct {
	start, end int
	class      string
}

// Raw lists Markdown source by numbered lines, and marks what a rendered page would hide.
func Raw(text string) template.HTML {
	text = clean(text)
	var marks []mark
	for span := range audit.Comments(text) {
		class := "hidden-comment"
		if span.Level != finding.Note {
			class += " warning"
		}
		if marks = append(marks, mark{span.Start, span.End, class}); len(marks) == maxMarks {
			break
		}
	}
	return listing("lines", newPainter(text, "mark", marks))
}

// clean makes text valid UTF-8, without a byte order mark or CRLF.
func clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), "\uFFFD"), "\r\n", "\n")
}

func note(text string) string { return `<p class="render-note">` + html.EscapeString(text) + `</p>` }

func listing(class string, p *painter) template.HTML {
	if strings.Count(p.text, "\n") > maxLines {
		return plain("This file has too many lines to number.", p.text)
	}
	var b strings.Builder
	b.WriteString(`<pre class="` + class + `" tabindex="0">`)
	n := 0
	for line := range strings.Lines(p.text) {
		n++
		number := strconv.Itoa(n)
		b.WriteString(`<span id="L` + number + `"><a href="#L` + number + `" tabindex="-1">` + number + `</a>`)
		p.write(&b, p.at+len(line))
		b.WriteString("</span>")
	}
	b.WriteString("</pre>")
	return template.HTML(b.String())
}

func plain(why, text string) template.HTML {
	return template.HTML(note(why) + "<pre class=\"plain\">\n" + visible(text) + "</pre>")
}

// Text escapes a short text, such as a description or a path, and spells out its hidden characters.
func Text(text string) template.HTML { return Highlight(text, nil) }

// Spelt is Text without markup, for a place that does its own escaping.
func Spelt(text string) string {
	p := newPainter(text, "", nil)
	p.revealed = maxMarks
	return html.UnescapeString(p.all())
}

// Highlight is Text with stretches of bytes marked. They are in order, and do not overlap.
func Highlight(text string, stretches [][2]int) template.HTML {
	var marks []mark
	for _, s := range stretches {
		marks = append(marks, mark{s[0], s[1], ""})
	}
	return template.HTML(newPainter(text, "mark", marks).all())
}

// visible escapes text and spells out its hidden characters.
func visible(text string) string { return newPainter(text, "", nil).all() }

// A painter writes a text piece by piece, escaped, with its marks as elements.
type painter struct {
	text, element string
	marks         []mark
	hidden        []audit.Span
	at, revealed  int
}

func newPainter(text, element string, marks []mark) *painter {
	p := &painter{text: text, element: element, marks: marks}
	for span := range audit.HiddenCharacters([]byte(text)) {
		p.hidden = append(p.hidden, span)
	}
	return p
}

func (p *painter) all() string {
	var b strings.Builder
	p.write(&b, len(p.text))
	return b.String()
}

// write goes on to the offset end, and leaves no element open.
func (p *painter) write(b *strings.Builder, end int) {
	for p.at < end {
		for len(p.marks) > 0 && p.marks[0].end <= p.at {
			p.marks = p.marks[1:]
		}
		if len(p.marks) == 0 || p.marks[0].start >= end {
			p.reveal(b, end)
			return
		}
		m := p.marks[0]
		p.reveal(b, m.start)
		if m.class == "" {
			b.WriteString("<" + p.element + ">")
		} else {
			b.WriteString("<" + p.element + ` class="` + m.class + `">`)
		}
		p.reveal(b, min(m.end, end))
		b.WriteString("</" + p.element + ">")
	}
}

func (p *painter) reveal(b *strings.Builder, end int) {
	for len(p.hidden) > 0 && p.hidden[0].Start < end {
		span := p.hidden[0]
		p.hidden = p.hidden[1:]
		b.WriteString(escape(p.text[p.at:span.Start]))
		p.revealed++
		b.WriteString(spell(p.text, span, p.revealed))
		p.at = span.End
	}
	if p.at < end {
		b.WriteString(escape(p.text[p.at:end]))
		p.at = end
	}
}

// spell shows the nth run of hidden characters in a text.
func spell(text string, span audit.Span, n int) string {
	spelt := escape(audit.Visible(text[span.Start:span.End]))
	if n > maxMarks {
		return spelt
	}
	return fmt.Sprintf(`<mark class="hidden-char" title="%s">%s</mark>`, span.Rule, spelt)
}

// escape is for an element's text, not for an attribute.
var escape = func() func(string) string {
	pairs := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "\x7f", "␡"}
	for c := range rune(' ') {
		if c != '\n' && c != '\t' {
			pairs = append(pairs, string(c), string('␀'+c))
		}
	}
	return strings.NewReplacer(pairs...).Replace
}()
