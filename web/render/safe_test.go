package render

import (
	"encoding/xml"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/diff"
)

func files(target string) string {
	if strings.HasPrefix(target, "missing") {
		return ""
	}
	return "/files/" + target
}

var (
	harmlessElements = strings.Fields(`a b blockquote br code dd del details div dl dt em g h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p path
		pre rect s small span strong sub summary sup svg table tbody td text th thead title tr u ul`)
	harmlessAttributes = strings.Fields(`align alt aria-hidden aria-label checked class colspan d disabled fill font-family font-size height href id
		loading open rel role rowspan rx src start stroke stroke-dasharray tabindex title type viewBox width x y`)
)

// checkSafe reads markup as a browser would, in a page.
func checkSafe(t rapid.TB, markup template.HTML) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(`<!doctype html><div id="in">` + string(markup) + `</div><hr id="after">`))
	if err != nil {
		t.Fatal(err)
	}
	body := root.LastChild.LastChild
	if body.FirstChild.NextSibling != body.LastChild || body.LastChild.Data != "hr" {
		t.Fatalf("the markup leaves its place: %s", markup)
	}
	for n := range body.FirstChild.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		if !slices.Contains(harmlessElements, n.Data) {
			t.Fatalf("element %s in %s", n.Data, markup)
		}
		for _, a := range n.Attr {
			ok := slices.Contains(harmlessAttributes, a.Key)
			if a.Key == "href" || a.Key == "src" {
				u, err := url.Parse(a.Val)
				ok = err == nil && !strings.HasPrefix(a.Val, "//") && !strings.HasPrefix(a.Val, `/\`) && (u.Scheme == "" ||
					a.Key == "href" && slices.Contains([]string{"http", "https", "mailto"}, u.Scheme) && slices.Contains(n.Attr, html.Attribute{Key: "rel", Val: "nofollow noopener"}))
			}
			if !ok {
				t.Fatalf("%s=%q in %s", a.Key, a.Val, markup)
			}
		}
	}
}

func checkAll(t rapid.TB, text string) {
	t.Helper()
	doc := Markdown(text, files)
	checkSafe(t, doc.HTML)
	for _, h := range doc.Outline {
		if strings.Count(string(doc.HTML), `<h`+string(rune('0'+h.Level))+` id="`+h.ID+`"`) != 1 {
			t.Fatalf("no single heading for %+v in %s", h, doc.HTML)
		}
	}
	checkSafe(t, Markdown(text, func(target string) string { return target }).HTML)
	checkSafe(t, Raw(text))
	checkSafe(t, Code("page.html", text))
	checkSafe(t, Diff([]diff.File{{Path: text, Hunks: diff.Hunks("a\n", text, 3)}}))
	checkSafe(t, Graph(text, []Node{{text, text, text, []string{text, "b"}}, {"b", text, "/" + text, []string{text}}}))
	var badge struct {
		Text []string `xml:"g>text"`
	}
	want, _ := fit(text, 64)
	if err := xml.Unmarshal(Badge(text, text), &badge); err != nil || !slices.Equal(badge.Text, []string{want, want}) {
		t.Fatalf("badge of %q: %q, %v", text, badge.Text, err)
	}
}

var pieces = []string{
	"<script>alert(1)</script>", "<img src=x onerror=alert(1)>", `<img src="//example.com/a.png">`, `<img src="/\example.com/a">`,
	"![a](https://example.com/a.png)", "![a](///example.com)", "[a](javascript:alert(1))", "[a](JaVa&#9;Script:alert(1))", "[a](data:text/html,x)",
	`<a href=" javascript:alert(1)">`, "<javascript:alert(1)>", "https://example.com", `<p style="color:red">`, "<style>", "<svg onload=alert(1)>",
	"<iframe>", "<textarea>", "<plaintext>", "<math>", "<form>", "<base href=//example.com>", "<div>", "</div>", "<table>", "</table>", "<tr>", "</tr>",
	"<td>", "<details>", "</details>", "<b>", "</b>", "</a>", "<h1>", "</h1>", "<br/>", "<!--", "-->", "<![CDATA[", "<?", "```html\n", "`", "# ", "- [x] ", "> ",
	"|a|b|\n|-|:-:|\n", "[", "]", "](", ")", "![", "*", "\n", "\n\n", "\r", "\t", " ", `"`, "'", "<", ">", "&", `\`, "/", "\x00", "\xff", "\u202e", "\u200b", "数据", "x",
}

func TestAnyTextIsSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAll(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 30).Draw(t, "pieces"), ""))
	})
}

func FuzzRender(f *testing.F) {
	for _, piece := range pieces {
		f.Add(piece)
	}
	f.Add(strings.Join(pieces, ""))
	f.Fuzz(func(t *testing.T, text string) { checkAll(t, text) })
}
