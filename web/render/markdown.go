package render

import (
	"bytes"
	"html"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/skillpkg/skillpkg/internal/audit"
)

// A Doc is rendered Markdown.
type Doc struct {
	HTML    template.HTML
	Outline []Heading
}

// A Heading's Level is that of its element: 2 for Markdown's "#", as the page has the h1.
type Heading struct {
	Level    int
	ID, Text string
}

// Markdown renders GitHub's dialect; source has no frontmatter. link gets the
// target of each relative link and image as a URL reference, escaped and without
// its fragment, and returns its address on this site, or "" to leave only the text.
func Markdown(source string, link func(target string) string) Doc {
	source = clean(source)
	if len(source) <= maxMarkdown {
		p := &page{source: []byte(source), link: link, ids: map[string]int{}, code: newHighlighter()}
		if out, ok := p.render(); ok {
			return Doc{template.HTML(out), p.outline}
		}
	}
	return Doc{HTML: plain("This text is too large or too intricate to format.", source)}
}

// A page is the state of one rendering.
type page struct {
	source   []byte
	link     func(string) string
	code     *highlighter
	outline  []Heading
	ids      map[string]int  // how often each was asked for
	closers  []string        // of the Markdown links that are open
	closed   map[string]bool // the elements that the source has an end tag for
	tags     int             // of the author's own HTML
	inAnchor bool            // of that HTML
}

func (p *page) render() (out string, ok bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (overLimit{}) {
			panic(cause)
		}
	}()
	root := parse(p.source)
	var b cappedBuffer
	err := renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(p, 0),
		util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 1),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 1),
		util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 1),
		util.Prioritized(markup.NewRenderer(), 2),
	)).Render(&b, p.source, root)
	if err != nil {
		return "", false
	}
	out = policy().Sanitize(b.text.String())
	if p.tags > 0 {
		// Balancing may reopen up to three of each unclosed element in every block.
		limit(min(p.tags, 32)*strings.Count(out, "</") > maxReopened)
		if out, err = balance(out); err != nil {
			return "", false
		}
	}
	out = revealText(out)
	out = strings.ReplaceAll(out, "<table>", `<div class="table-scroll" tabindex="0"><table>`)
	return strings.ReplaceAll(out, "</table>", "</table></div>"), true
}

// revealText spells out the hidden characters between the tags of sanitised
// HTML, in which every "<" and ">" belongs to a tag.
func revealText(sanitised string) string {
	var b strings.Builder
	at, seen, inTag, n := 0, 0, false, 0
	for span := range audit.HiddenCharacters([]byte(sanitised)) {
		if i := strings.LastIndexAny(sanitised[seen:span.Start], "<>"); i >= 0 {
			inTag = sanitised[seen+i] == '<'
		}
		if seen = span.End; !inTag {
			n++
			b.WriteString(sanitised[at:span.Start] + spell(sanitised, span, n))
			at = span.End
		}
	}
	return b.String() + sanitised[at:]
}

// The renderer writes nothing that the policy refuses; it is the second lock on the door.
var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	for name := range elements {
		p.AllowNoAttrs().OnElements(name)
	}
	p.AllowAttrs("class").OnElements("span", "mark", "pre", "a")
	p.AllowAttrs("id").Matching(regexp.MustCompile("^"+idPrefix)).OnElements("h2", "h3", "h4", "h5", "h6", "a")
	p.AllowAttrs("href", "rel").OnElements("a")
	p.AllowAttrs("src").Matching(regexp.MustCompile(`^/[^/\\]`)).OnElements("img")
	p.AllowAttrs("alt", "loading").OnElements("img")
	p.AllowAttrs("title").OnElements("mark")
	p.AllowAttrs("tabindex").OnElements("pre")
	p.AllowAttrs("start").OnElements("ol")
	p.AllowAttrs("align", "colspan", "rowspan").OnElements("td", "th")
	p.AllowAttrs("type", "checked", "disabled").OnElements("input")
	p.AllowURLSchemes("http", "https", "mailto")
	p.AllowRelativeURLs(true)
	return p
})

// RegisterFuncs replaces goldmark's rendering of the nodes that need care.
func (p *page) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	// around adapts what writes a node's start and end, whole what writes all of it.
	around := func(kind ast.NodeKind, write func(ast.Node, bool) string) {
		r.Register(kind, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			_, err := w.WriteString(write(n, entering))
			return ast.WalkContinue, err
		})
	}
	whole := func(kind ast.NodeKind, write func(ast.Node) string) {
		r.Register(kind, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
			if entering {
				_, err = w.WriteString(write(n))
			}
			return ast.WalkSkipChildren, err
		})
	}
	around(ast.KindHeading, p.heading)
	around(ast.KindLink, p.markdownLink)
	whole(ast.KindAutoLink, p.autoLink)
	whole(ast.KindImage, func(n ast.Node) string { return p.image(unescape(n.(*ast.Image).Destination), p.textOf(n)) })
	whole(ast.KindFencedCodeBlock, p.codeBlock)
	whole(ast.KindCodeBlock, p.codeBlock)
	whole(ast.KindHTMLBlock, p.htmlBlock)
	whole(ast.KindRawHTML, p.inlineHTML)
}

func (p *page) heading(n ast.Node, entering bool) string {
	level := min(n.(*ast.Heading).Level+1, 6)
	name := "h" + string(rune('0'+level))
	if !entering {
		return "</" + name + ">\n"
	}
	text := p.textOf(n)
	id := p.newID(text)
	if text != "" {
		p.outline = append(p.outline, Heading{level, id, text})
	}
	return "<" + name + ` id="` + id + `">`
}

func (p *page) codeBlock(n ast.Node) string {
	text := string(n.Lines().Value(p.source))
	var marks []mark
	if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
		language, _, _ := bytes.Cut(fenced.Language(p.source), []byte(","))
		marks = p.code.marks(lexerFor(string(language)), text)
	}
	return `<pre class="chroma" tabindex="0"><code>` + newPainter(text, "span", marks).all() + "</code></pre>\n"
}

// textOf returns what a reader sees of an inline node's children.
func (p *page) textOf(parent ast.Node) string {
	var b strings.Builder
	_ = ast.Walk(parent, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			if n.IsRaw() {
				b.Write(n.Value(p.source))
			} else {
				b.WriteString(unescape(n.Value(p.source)))
			}
			if n.SoftLineBreak() {
				b.WriteByte(' ')
			}
		case *ast.AutoLink:
			b.Write(n.Label(p.source))
		case *ast.RawHTML:
			if tag := n.Segments.Value(p.source); !p.isElement(tagName(tag)) {
				b.Write(tag)
			}
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(b.String())
}

func unescape(text []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(text))))
}

// attribute writes one, with the space before it.
func attribute(name, value string) string {
	return " " + name + `="` + html.EscapeString(value) + `"`
}
