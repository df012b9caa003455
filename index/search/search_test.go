package search

import (
	"slices"
	"testing"
)

var samples = []Document{
	{Name: "docs/pdf", Description: "Read and write documents.", Category: "generation", License: "MIT", Signed: true},
	{Name: "docs/pdf-tools", Description: "PDF forms, PDF merging and PDF splitting.", Body: "pdf pdf pdf", Category: "generation", License: "Apache-2.0", RunsCode: true},
	{Name: "finance/summary", Version: "2.1.0", Description: "Summarize a ledger for the quarter. Do not use for invoices or payroll.", Keywords: []string{"bookkeeping"}, Category: "analysis", License: "MIT", Signed: true},
	{Name: "finance/billing", Description: "Send reminders to customers.", Body: "# Steps\n\nList the unpaid **invoices**, then reconcile them.\n\n## When NOT to use\n\n- Kubernetes\n\n## Notes\n\nMind the currency."},
	{Name: "ops/deploy", Description: "Deploying services to Kubernetes with GitHub Actions.", Body: "Set max_retries first."},
	{Name: "web/style", Description: "Front-end layout for a café menu, in C++ or C#."},
	{Name: "财务/数据汇总", Description: "汇总飞书表格中的销售数据，导出 Excel 报表。不适用于会议纪要。"},
	{Name: "office/minutes", Description: "整理会议纪要和待办事项。"},
	{Name: "office/translate", Description: "ドキュメントを日本語に翻訳します。"},
}

func open(t testing.TB, dir string, docs ...Document) *Index {
	t.Helper()
	x, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := x.Close(); err != nil {
			t.Error(err)
		}
	})
	if len(docs) > 0 {
		if err := x.Apply(docs, nil, int64(len(docs))); err != nil {
			t.Fatal(err)
		}
	}
	return x
}

// find searches as a caller who may read everything, unless q lists namespaces.
func find(t testing.TB, x *Index, q Query) Results {
	t.Helper()
	q.AllNamespaces = q.Readable == nil
	r, err := x.Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func names(r Results) (list []string) {
	for _, hit := range r.Hits {
		list = append(list, hit.Name)
	}
	return list
}

func TestMatching(t *testing.T) {
	x := open(t, t.TempDir(), samples...)
	for _, c := range []struct {
		why, text, suggestion string
		want                  []string
	}{
		{why: "exact name first", text: "PDF", want: []string{"docs/pdf", "docs/pdf-tools"}},
		{why: "full name", text: "docs/pdf-tools", want: []string{"docs/pdf-tools", "docs/pdf"}},
		{why: "underscore for hyphen", text: "pdf_tools", want: []string{"docs/pdf-tools", "docs/pdf"}},
		{why: "keyword", text: "bookkeeping", want: []string{"finance/summary"}},
		{why: "stem", text: "deployed service", want: []string{"ops/deploy"}},
		{why: "disclaiming sentence", text: "invoice", want: []string{"finance/billing"}},
		{why: "disclaiming section", text: "kubernetes", want: []string{"ops/deploy"}},
		{why: "after that section", text: "currency", want: []string{"finance/billing"}},
		{why: "joined", text: "frontend", want: []string{"web/style"}},
		{why: "split", text: "max retries", want: []string{"ops/deploy"}},
		{why: "camel case", text: "github", want: []string{"ops/deploy"}},
		{why: "accent and width", text: "ＣＡＦＥ", want: []string{"web/style"}},
		{why: "signs", text: "c++", want: []string{"web/style"}},
		{why: "prefix", text: "kuber", want: []string{"ops/deploy"}},
		{why: "two letters", text: "ku", want: []string{"ops/deploy"}},
		{why: "prefix past the stem", text: "deployi", want: []string{"ops/deploy"}},
		{why: "prefix in the body", text: "recon", want: []string{"finance/billing"}},
		{why: "finished word", text: "kuber "},
		{why: "swapped letters", text: "ledegr", suggestion: "ledger", want: []string{"finance/summary"}},
		{why: "two typos", text: "deploy kubrnetis", suggestion: "deploy kubernetes", want: []string{"ops/deploy"}},
		{why: "typo of a word in the body", text: "curency", want: []string{"finance/billing"}},
		{why: "sentence", text: "Could you please remind all of my customers about what they have left unpaid?", want: []string{"finance/billing"}},
		{why: "Chinese", text: "会议纪要", want: []string{"office/minutes"}},
		{why: "one character", text: "表", want: []string{"财务/数据汇总"}},
		{why: "mixed", text: "导出excel", want: []string{"财务/数据汇总"}},
		{why: "Japanese", text: "翻訳", want: []string{"office/translate"}},
		{why: "half-width kana", text: "ﾄﾞｷｭﾒﾝﾄ", want: []string{"office/translate"}},
		{why: "no syntax", text: `+ledger:"(*`, want: []string{"finance/summary"}},
		{why: "no words", text: "*?"},
	} {
		r := find(t, x, Query{Text: c.text})
		if !slices.Equal(names(r), c.want) || r.Suggestion != c.suggestion {
			t.Errorf("%s: %q found %q and suggests %q, want %q and %q", c.why, c.text, names(r), r.Suggestion, c.want, c.suggestion)
		}
	}
}
