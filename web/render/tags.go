package render

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type layout int

const (
	inline layout = iota + 1
	block
	void
)

// elements is the HTML that an author may use. Any other tag is shown as text.
var elements = map[string]layout{
	"a": inline, "b": inline, "code": inline, "del": inline, "em": inline, "i": inline, "ins": inline, "kbd": inline,
	"s": inline, "small": inline, "span": inline, "mark": inline, "strong": inline, "sub": inline, "sup": inline, "u": inline,
	"blockquote": block, "details": block, "summary": block, "div": block, "p": block, "pre": block,
	"h1": block, "h2": block, "h3": block, "h4": block, "h5": block, "h6": block,
	"dl": block, "dt": block, "dd": block, "ol": block, "ul": block, "li": block,
	"table": block, "thead": block, "tbody": block, "tr": block, "td": block, "th": block,
	"br": void, "hr": void, "img": void,
}

// tagName returns the name in the start or end tag that text begins with.
func tagName(text []byte) string {
	text = bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("<")), []byte("/"))
	text = text[:min(len(text), len("blockquote>"))]
	if end := bytes.IndexAny(text, " \t\n/>"); end >= 0 {
		text = text[:end]
	}
	return strings.ToLower(string(text))
}

// isElement tells HTML from a placeholder or an agent's tag of the same name,
// as in "SELECT * FROM <table>", or a <summary> without <details>.
func (p *page) isElement(name string) bool {
	if p.closed == nil {
		p.closed = map[string]bool{}
		for _, rest := range bytes.Split(p.source, []byte("</"))[1:] {
			p.closed[tagName(rest)] = true
		}
	}
	switch name {
	case "summary":
		return p.closed["details"]
	case "thead", "tbody", "tr", "td", "th":
		return p.closed["table"]
	case "table":
		return p.closed["table"] && p.closed["tr"]
	}
	return elements[name] == void || elements[name] != 0 && p.closed[name]
}

func (p *page) htmlBlock(node ast.Node) string {
	n := node.(*ast.HTMLBlock)
	text := n.Lines().Value(p.source)
	if n.HasClosure() {
		text = append(text, n.ClosureLine.Value(p.source)...)
	}
	if name := tagName(bytes.TrimSpace(text)); !p.isElement(name) {
		return "<p>" + p.authorHTML(text, false) + "</p>\n"
	}
	return p.authorHTML(text, false)
}

func (p *page) inlineHTML(node ast.Node) string {
	segments := node.(*ast.RawHTML).Segments
	start, end := segments.At(0).Start, segments.At(segments.Len()-1).Stop
	before, after := bytes.TrimRight(p.source[:start], " \t"), bytes.TrimLeft(p.source[end:], " \t")
	alone := (len(before) == 0 || before[len(before)-1] == '\n') && (len(after) == 0 || after[0] == '\n')
	return p.authorHTML(segments.Value(p.source), alone)
}

func agentTag(escaped string, alone bool) string {
	if alone {
		return `<span class="agent-tag alone">` + escaped + "</span>"
	}
	return `<span class="agent-tag">` + escaped + "</span>"
}

// authorHTML writes the known elements afresh, and all other markup as text.
func (p *page) authorHTML(text []byte, alone bool) string {
	var b strings.Builder
	for z := html.NewTokenizer(bytes.NewReader(text)); ; {
		kind := z.Next()
		z.NextIsNotRawText()
		raw := string(z.Raw())
		switch token := z.Token(); {
		case kind == html.ErrorToken:
			return b.String() + escape(raw)
		case kind == html.TextToken:
			b.WriteString(escape(token.Data))
		case strings.HasPrefix(raw, "<!--"):
			b.WriteString(`<mark class="hidden-comment">` + visible(raw) + "</mark>")
		case kind == html.CommentToken || kind == html.DoctypeToken || !p.isElement(token.Data):
			b.WriteString(agentTag(visible(raw), alone))
		default:
			p.tags++
			b.WriteString(p.element(token))
		}
	}
}

func (p *page) element(token html.Token) string {
	name := token.Data
	if len(name) == 2 && name[0] == 'h' && '1' <= name[1] && name[1] < '6' {
		name = "h" + string(name[1]+1)
	}
	if name == "a" {
		p.inAnchor = token.Type == html.StartTagToken
	}
	if token.Type == html.EndTagToken {
		return "</" + name + ">"
	}
	attributes := ""
	given := map[string]string{}
	for _, a := range token.Attr {
		given[a.Key] = a.Val
	}
	switch name {
	case "img":
		return p.image(given["src"], given["alt"])
	case "a":
		attributes = p.linkAttributes(given["href"])
		for _, key := range []string{"id", "name"} {
			if given[key] != "" {
				attributes += attribute("id", p.newID(given[key]))
				break
			}
		}
	case "td", "th":
		for _, key := range []string{"colspan", "rowspan"} {
			if given[key] != "" {
				attributes += attribute(key, given[key])
			}
		}
	}
	return "<" + name + attributes + ">"
}

// balance closes what the author left open and drops stray end tags, which
// would otherwise reach into the page around the text.
func balance(fragment string) (string, error) {
	nodes, err := html.ParseFragment(strings.NewReader(fragment), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil {
		return "", err
	}
	var b cappedBuffer
	for _, n := range nodes {
		if err := html.Render(&b, n); err != nil {
			return "", err
		}
	}
	return b.text.String(), nil
}
