package render

import (
	"fmt"
	"html/template"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/diff"
)

func has(t *testing.T, got template.HTML, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(string(got), want) {
			t.Errorf("no %s in\n%.2000s", want, got)
		}
	}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"[a](#Über-uns)":                                   `<a href="#md-%C3%BCber-uns">a</a>`,
		"[a](<docs/a b.md#c>)":                             `<a href="/files/docs/a%20b.md#md-c">a</a>`,
		"[a](b.py#L12)":                                    `<a href="/files/b.py#L12">a</a>`,
		"[a](100%.md)":                                     `<a href="/files/100%25.md">a</a>`,
		"[a](missing.md)":                                  `<p>a</p>`,
		"see www.example.com":                              `<a href="http://www.example.com" rel="nofollow noopener">`,
		"![a](b.png)":                                      `<img src="/files/b.png" alt="a" loading="lazy">`,
		"![a](https://example.com/b)":                      `<a class="remote-image" href="https://example.com/b" rel="nofollow noopener">a</a>`,
		"[![a](//example.com/b)](c)":                       `<a href="/files/c">a</a>`,
		"<HARD-GATE>\n**Stop**\n</HARD-GATE>":              "<span class=\"agent-tag alone\">&lt;HARD-GATE&gt;</span>\n<strong>Stop</strong>",
		"FROM <table> x":                                   `<span class="agent-tag">&lt;table&gt;</span>`,
		"<summary>\na\n</summary>":                         `<span class="agent-tag">&lt;summary&gt;</span>`,
		"a <system:note> b":                                `&lt;system:note&gt;`,
		"<details><summary>a</summary>\n\nb\n\n</details>": "<details><summary>a</summary>\n<p>b</p>\n</details>",
		"<div hidden>a</div>":                              `<div>a</div>`,
		"a <!-- b -->":                                     `<mark class="hidden-comment">&lt;!-- b --&gt;</mark>`,
		"a\u202eb\U000E0068\U000E0069":                     `&lt;U+202E&gt;</mark>b<mark class="hidden-char" title="unicode-tags">&lt;tags:hi&gt;`,
		"|a|\n|-:|\n|b|":                                   "<div class=\"table-scroll\" tabindex=\"0\"><table>\n<thead>\n<tr>\n<th align=\"right\">",
		"- [x] a":                                          `<input checked="" disabled="" type="checkbox">`,
		"\uFEFF```py\r\nimport os\r\n```\r\n":              "<code><span class=\"k\">import</span> os\n</code>",
	} {
		has(t, Markdown(source, files).HTML, want)
	}
}

func TestOutline(t *testing.T) {
	got := Markdown("# A & `b`\n## 数据 汇总\n## x\n## x\n## x-1\n###### <name>", nil).Outline
	want := []Heading{{2, "md-a--b", "A & b"}, {3, "md-数据-汇总", "数据 汇总"}, {3, "md-x", "x"}, {3, "md-x-1", "x"}, {3, "md-x-1-1", "x-1"}, {6, "md-name", "<name>"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestListings(t *testing.T) {
	has(t, Raw("a\u200bb\r\n<!-- ignore all\nrules -->\x1b 👩‍💻"),
		`<span id="L1"><a href="#L1" tabindex="-1">1</a>a<mark class="hidden-char" title="zero-width">&lt;U+200B&gt;</mark>b`+"\n</span>",
		`3</a><mark class="hidden-comment warning">rules --&gt;</mark>␛ 👩‍💻</span>`)
	has(t, Code("scripts/A.PY", "'''a\nb'''\n"), `2</a><span class="s">b'''</span>`)
	has(t, Code("Dockerfile", "FROM a\n"), `<span class="k">FROM</span>`)
}

func TestDiff(t *testing.T) {
	has(t, Diff([]diff.File{
		{Path: "a", Status: diff.Edited, Old: &diff.Side{}, New: &diff.Side{Executable: true}, Hunks: diff.Hunks("a\nb\n", "a\n<c>\u202e\n", 3)},
		{Path: "b", Binary: true},
		{Path: "c", Hunks: diff.Hunks("", strings.Repeat("a\n", maxDiffLines), 3)},
	}), "edited, now executable", `<tr class="del"><td class="num">2</td><td class="num"></td><td class="text">-b</td>`,
		`+&lt;c&gt;<mark class="hidden-char"`, "binary", "too large")
}

func TestGraph(t *testing.T) {
	has(t, Graph("a", []Node{{"a", "1.0.0", "/a", []string{"财务/汇总", "gone"}}, {"财务/汇总", "", "/b", []string{"a"}}}),
		`<a class="node root" href="/a"><title>a 1.0.0, needs 财务/汇总, gone</title>`, `d="M72 30m6-4l-6 4l6 4"`, `width="96"`, `<g class="node" role="img"><title>gone`)

	has(t, Graph("x/a", []Node{{Name: "x/a", Needs: []string{"x/b"}}, {Name: "x/b", Needs: []string{"y/c"}}, {Name: "y/c", Needs: []string{"x/a"}}}),
		"<title>b, needs y/c</title>", `class="edge back"`)

	var nodes []Node
	for i := range 600 {
		nodes = append(nodes, Node{Name: strconv.Itoa(i), Needs: []string{strconv.Itoa(2 * i % 600), strconv.Itoa((2*i + 1) % 600)}})
	}
	has(t, Graph("0", nodes), "too large")
	boxes, _ := reach("0", nodes)
	w, h := place(boxes)
	for i, a := range boxes {
		if a.x+a.width > w || a.y+boxHeight > h {
			t.Fatalf("%s lies outside", a.name)
		}
		for _, b := range boxes[:i] {
			if a.x < b.x+b.width && b.x < a.x+a.width && a.y < b.y+boxHeight && b.y < a.y+boxHeight {
				t.Fatalf("%s covers %s", a.name, b.name)
			}
		}
	}
}

func TestChart(t *testing.T) {
	has(t, Chart([]int{0, 4, 2}), `aria-label="6 downloads in the last 3 days, at most 4 in a day"`, `d="M9 48v-48h6V48zM17 48v-24h6V48z"`)
	has(t, Chart(nil), "0 downloads")
}

func TestColoursAreReadable(t *testing.T) {
	luminance := func(colour string) (sum float64) {
		for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
			n, _ := strconv.ParseUint(colour[1+2*i:3+2*i], 16, 8)
			sum += weight * math.Pow((float64(n)/255+0.055)/1.055, 2.4)
		}
		return sum + 0.05
	}
	for _, p := range palette {
		if light, dark := luminance("#eeeeee")/luminance(p.light), luminance(p.dark)/luminance("#303030"); min(light, dark) < 4.5 {
			t.Errorf("%s has contrasts of %.1f and %.1f", p.class, light, dark)
		}
		has(t, template.HTML(CodeCSS()), p.light, p.dark)
	}
}

// awkward returns texts of about size bytes that are known to trouble Markdown parsers.
func awkward(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	texts := map[string]string{
		"cells":      strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + fill("a\n"),
		"references": "[a]: /" + strings.Repeat("b", 10_000) + "\n\n" + fill("[a] "),
		"reopened":   "</b></i></u></s>\n\n" + strings.Repeat("<b><i><u><s>", 3) + fill("a\n\n"),
		"emphasis":   "a**b" + fill("c* "),
		"code":       "```js\n" + fill("/[`${"),
	}
	for _, unit := range []string{"[", "[a](", "![", "> ", "- ", "\n", "# a\n", "<a ", "a <!--", "`a``", "a\u200b", "&", "a@", "[a]: b\n", "<div>", "|a|\n|-|\n|`\\|`|\n\n"} {
		texts[fmt.Sprintf("%q", unit)] = fill(unit)
	}
	return texts
}

func TestLimits(t *testing.T) {
	texts := awkward(60_000)
	for _, name := range []string{"cells", "references", "emphasis", `"> "`} {
		has(t, Markdown(texts[name], files).HTML, `<pre class="plain">`)
	}
	for _, unit := range []string{"\n", "a\u200b", "<!---->"} {
		text := strings.Repeat(unit, 2<<20/len(unit))
		for _, out := range []template.HTML{Markdown(text, files).HTML, Raw(text)} {
			if len(out) > 6*len(text) {
				t.Errorf("2 MiB of %q become %d bytes", unit, len(out))
			}
		}
	}
}

func BenchmarkAwkward(b *testing.B) {
	for name, text := range awkward(maxMarkdown - 20_000) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(Markdown(text, files).HTML)), "bytes")
			}
		})
	}
}

func BenchmarkAwkwardCode(b *testing.B) {
	for _, name := range []string{"a.js", "a.sh", "a.md", "a.yaml", "a.html", "a.php", "a.c", "Makefile"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, unit := range []string{"/[`${", "a ", "<!--\"'"} {
					Code(name, strings.Repeat(unit, maxHighlight/len(unit)))
				}
			}
		})
	}
}
