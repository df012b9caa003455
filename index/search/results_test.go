package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestPartsRankInOrder(t *testing.T) {
	x := open(t, t.TempDir(),
		Document{Name: "a/one", Description: "Keep books.", Body: "Open the ledger."},
		Document{Name: "a/two", Description: "Keep ledgers.", Body: "Open the book."},
		Document{Name: "a/three", Description: "Keep books.", Body: "Open the book.", Keywords: []string{"ledger"}},
		Document{Name: "a/ledger-four", Description: "Keep books.", Body: "Open the book."},
		Document{Name: "b/apart", Description: "Review contracts and format code."},
		Document{Name: "b/together", Description: "Format contracts and code review."},
		Document{Name: "c/test-driven-work", Description: "Start from failures."},
		Document{Name: "c/driven-test", Description: "Test driven tests."},
	)
	for text, want := range map[string][]string{
		"ledger":      {"a/ledger-four", "a/three", "a/two", "a/one"},
		"test-dr":     {"c/test-driven-work", "c/driven-test"},
		"code review": {"b/together", "b/apart"},
	} {
		if got := names(find(t, x, Query{Text: text})); !slices.Equal(got, want) {
			t.Errorf("%q found %q, want %q", text, got, want)
		}
	}
}

func TestTypoThatOneSkillShares(t *testing.T) {
	docs := []Document{{Name: "a/notes", Description: "Notes.", Body: "Runs on kuberentes."}}
	for i := range doubtedShare {
		docs = append(docs, Document{Name: fmt.Sprint("a/s", i), Description: []string{"Kubernetes.", "Other."}[min(i/doubtedRatio, 1)]})
	}
	r := find(t, open(t, t.TempDir(), docs...), Query{Text: "kuberentes", Limit: MaxLimit})
	if r.Suggestion != "kubernetes" || r.Total != doubtedRatio+1 {
		t.Errorf("found %d and suggests %q", r.Total, r.Suggestion)
	}
}

func TestFiltersAndCounts(t *testing.T) {
	x := open(t, t.TempDir(), samples...)
	r := find(t, x, Query{License: "MIT", Category: "generation"})
	want := Facets{
		Namespaces: []Count{{"docs", 1}},
		Categories: []Count{{"analysis", 1}, {"generation", 1}},
		Licenses:   []Count{{"Apache-2.0", 1}, {"MIT", 1}},
		Signed:     1,
	}
	if !slices.Equal(names(r), []string{"docs/pdf"}) || !reflect.DeepEqual(r.Facets, want) {
		t.Errorf("got %+v", r)
	}
	for _, c := range []struct {
		q    Query
		want []string
	}{
		{Query{Signed: new(true)}, []string{"docs/pdf", "finance/summary"}},
		{Query{Text: "pdf", Signed: new(false)}, []string{"docs/pdf-tools"}},
		{Query{RunsCode: new(true)}, []string{"docs/pdf-tools"}},
		{Query{Namespace: "finance"}, []string{"finance/billing", "finance/summary"}},
		{Query{Namespace: "nowhere"}, nil},
		{Query{Offset: math.MaxInt, Limit: math.MaxInt}, nil},
		{Query{Offset: -1, Limit: 1}, []string{"docs/pdf"}},
		{Query{Readable: []string{}}, nil},
	} {
		if got := names(find(t, x, c.q)); !slices.Equal(got, c.want) {
			t.Errorf("%+v found %q, want %q", c.q, got, c.want)
		}
	}
}

func TestCopiesFold(t *testing.T) {
	var docs []Document
	for _, namespace := range []string{"c", "a", "secret", "b"} {
		docs = append(docs, Document{Name: namespace + "/memo", Description: "Write memos.", License: "MIT", Fingerprint: "same"})
	}
	x := open(t, t.TempDir(), docs...)
	r := find(t, x, Query{Text: "memo", Readable: []string{"a", "b", "c"}})
	if r.Total != 1 || r.Hits[0].Name != "a/memo" || !slices.Equal(r.Hits[0].Copies, []string{"b/memo", "c/memo"}) ||
		!slices.Equal(r.Facets.Licenses, []Count{{"MIT", 1}}) {
		t.Errorf("got %+v", r)
	}
	for _, q := range []Query{{Text: "c/memo"}, {Namespace: "c"}} {
		if got := names(find(t, x, q)); !slices.Equal(got, []string{"c/memo"}) {
			t.Errorf("%+v found %q", q, got)
		}
	}
}

func TestSnippets(t *testing.T) {
	long := Document{Name: "a/long", Description: "Long.", Body: strings.Repeat("filler words ", 60) + "the <b>needle</b> is here " + strings.Repeat("more words ", 60)}
	x := open(t, t.TempDir(), append([]Document{long}, samples...)...)
	for text, want := range map[string]string{
		"deploy kuber": "[Deploying] services to [Kubernetes] with GitHub Actions.",
		"servcies":     "Deploying [services] to Kubernetes with GitHub Actions.",
		"unpaid":       "Steps · List the [unpaid] invoices, then reconcile them. · When NOT to use · Kubernetes · Notes · Mind the currency.",
		"会议纪要":         "整理[会议纪要]和待办事项。",
		"frontend":     "[Front-end] layout for a café menu, in C++ or C#.",
		"needle":       "…" + strings.Repeat("filler words ", 4) + "the <b>[needle]</b> is here " + strings.Repeat("more words ", 14) + "more…",
	} {
		s := find(t, x, Query{Text: text}).Hits[0].Snippet
		got := s.Text
		for _, r := range slices.Backward(s.Highlights) {
			got = got[:r.Start] + "[" + got[r.Start:r.End] + "]" + got[r.End:]
		}
		if got != want {
			t.Errorf("%q shows\n%q, want\n%q", text, got, want)
		}
	}
}

func TestDisclaimers(t *testing.T) {
	for text, want := range map[string]string{
		"Edit sheets. Do NOT use for slides, e.g. decks. Also charts.": "Edit sheets. Also charts.",
		"Edit sheets, not for slides":                                  "Edit sheets,",
		"Does not format slides.":                                      "Does not format slides.",
		"**Don't use for:**\r\n\r\n- slides\r\n1. decks\r\nCharts":     "** Charts",
		"```\n# do not use this\nrun\n```\nCharts":                     "``` # run ``` Charts",
		"## When to use and when not to use\nSheets":                   "## When to use and when Sheets",
		"表格。不负责：幻灯片。图表。":                                               "表格。 图表。",
		"表を編集します。スライドには使用しないでください。":                                    "表を編集します。",
	} {
		if got := oneLine(withoutDisclaimers(text)); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := open(t, t.TempDir(), samples...).Search(ctx, Query{Text: "pdf"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever else an index holds or once held, a caller gets the very answer of
// an index with the readable skills alone; and pages add up to the whole.
func TestUnreadableLeavesNoTrace(t *testing.T) {
	vocabulary := []string{"ledger", "ledgers", "lodger", "ledge", "report", "reporter", "deploy", "the", "会议", "纪要", "front-end"}
	phrase := func(words []string, most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 0, most), func(w []string) string { return strings.Join(w, " ") })
	}
	document := rapid.Custom(func(t *rapid.T) Document {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
		return Document{
			Name:        pick("a", "b", "hidden", "secret") + "/" + pick(vocabulary...),
			Description: phrase(vocabulary, 3).Draw(t, "description"), Body: phrase(vocabulary, 6).Draw(t, "body"),
			License: pick("", "MIT", "ISC"), Fingerprint: pick("", "", "1", "2"), Signed: rapid.Bool().Draw(t, "signed"),
		}
	})
	text := phrase(append([]string{"led", "ladger", "reprot", "secret", "hiden"}, vocabulary...), 6)
	readable := []string{"a", "b"}
	for seed := range 10 {
		docs := rapid.SliceOfN(document, 20, 40).Example(seed)
		whole := open(t, t.TempDir())
		for batch := range slices.Chunk(docs, 12) {
			if err := whole.Apply(batch, nil, 1); err != nil {
				t.Fatal(err)
			}
		}
		part := open(t, t.TempDir(), slices.DeleteFunc(docs, func(d Document) bool { return d.Name[1] != '/' })...)
		for i := range 40 {
			q := Query{Text: text.Example(100*seed + i), License: []string{"", "", "MIT"}[i%3], Limit: MaxLimit}
			want := find(t, part, q)
			q.Readable = readable
			if got := find(t, whole, q); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %q:\n got %+v\nwant %+v", seed, q.Text, got, want)
			}
			var paged []string
			for q.Limit = 2; q.Offset < want.Total; q.Offset += q.Limit {
				paged = append(paged, names(find(t, whole, q))...)
			}
			if !slices.Equal(paged, names(want)) {
				t.Fatalf("seed %d, %q: pages hold %q, want %q", seed, q.Text, paged, names(want))
			}
		}
	}
}

// Any text is a valid query, and a valid description and body.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"", "\xff\x00", "a-\u0301-b", "it's C++ ＰＤＦ", "会议纪要 ﾄﾞ", "İK not for:\n- x", strings.Repeat("数据 HTTPServer_x ", 400)} {
		f.Add(seed, seed)
	}
	x := open(f, f.TempDir(), samples...)
	f.Fuzz(func(t *testing.T, query, text string) {
		find(t, x, Query{Text: query})
		if _, err := analyze(Document{Name: "a/b", Description: text, Body: text, License: text}, stemmer{}); err != nil {
			t.Fatal(err)
		}
		s := parseQuery(query).snippet(text, excerpt(text))
		at := -1
		for _, r := range s.Highlights {
			if r.Start <= at || r.End <= r.Start || !utf8.ValidString(s.Text[r.Start:r.End]) {
				t.Fatalf("bad range %v in %+v", r, s)
			}
			at = r.End
		}
		if !utf8.ValidString(s.Text) || len(s.Text) > snippetBytes+2*len("…") {
			t.Fatalf("bad text %q", s.Text)
		}
	})
}

func TestExcerptReadsAsProse(t *testing.T) {
	got := excerpt("# Minutes\n\n**First** read [`the rules`](../shared/SKILL.md) [sic].\n\n```\ncode\n```\n## End\n")
	if want := "Minutes · First read the rules [sic]. · End"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
