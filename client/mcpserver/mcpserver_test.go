package mcpserver

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/schema"
)

func TestToolNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^run_[a-zA-Z0-9_-]{1,44}$`)
	names := rapid.StringMatching(`(a{44})?[ab_汇总é-]{1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := names.Draw(t, "a"), names.Draw(t, "b")
		if !valid.MatchString(toolName(a)) || (toolName(a) == toolName(b)) != (a == b) {
			t.Fatal(toolName(a), toolName(b))
		}
	})
}

func TestWrappedSchemasMeanTheSame(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`, `[1]`, `["a"]`},
		{`{"type":"object","properties":{"a":true,"b":false}}`, `{"a":1}`, `{"b":1}`},
		{`{"type":["object","null"]}`, `null`, `1`},
	} {
		outer, wrapped := asObject(json.RawMessage(c.schema), "input")
		s, err := schema.Parse([]byte(`{"input":` + string(outer) + `}`))
		if err != nil || !wrapped {
			t.Fatal(string(outer), err)
		}
		if len(s.CheckInput([]byte(`{"input":`+c.good+`}`))) > 0 || len(s.CheckInput([]byte(`{"input":`+c.bad+`}`))) == 0 {
			t.Errorf("%s became %s", c.schema, outer)
		}
	}
}

func TestRank(t *testing.T) {
	var items []item
	for _, line := range []string{"a/notes: Takes notes on a PDF or a meeting.", "a/pdf: Fills in forms.", "a/ledger: Writes a summary of accounts.",
		"a/数据汇总: 汇总财务报表和Excel数据。", "a/天气: 报告明天的天气，用表格。"} {
		name, description, _ := strings.Cut(line, ": ")
		items = append(items, item{&client.Installed{Entry: &lockfile.Entry{Name: name}}, &card{description: description}})
	}
	for query, want := range map[string]string{"ＰＤＦ": "a/pdf", "account summaries": "a/ledger", "filling": "a/pdf", "帮我做报表": "a/数据汇总", "excel": "a/数据汇总", "zebra": "", "?": ""} {
		got := ""
		if found := rank(items, query); len(found) > 0 {
			got = found[0].Name
		}
		if got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestPartsAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Repeat("a", textBytes-rapid.IntRange(0, 6).Draw(t, "short")) + rapid.StringMatching(`(a|文|😀|\r\n){0,6}`).Draw(t, "seam")
		saved, err := rapid.SampledFrom([]encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}).
			Draw(t, "encoding").NewEncoder().String(want)
		got := ""
		for p := (part{size: 1}); err == nil && len(got) < p.size; got += string(p.data) {
			if err = p.read("a.md", strings.NewReader(saved), len(got)); !utf8.Valid(p.data) || p.data[len(p.data)-1] == '\r' {
				t.Fatalf("the part at %d ends within a character or a line end", len(got))
			}
		}
		if err != nil || got != want {
			t.Fatalf("got %d of %d bytes (%v)", len(got), len(want), err)
		}
	})
}
