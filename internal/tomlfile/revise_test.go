package tomlfile

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReviseKeepsCommentsAndOrder(t *testing.T) {
	for _, c := range [][3]string{
		{"[\n  'a', # ours\n  # \"x\",\n]", `["a", "b"]`, "[\n  'a', # ours\n  # \"x\",\n  \"b\",\n]"},
		{"[\n\t\"a\", # Ann\n\t\"b\" # Bo\n]", `["b", "c"]`, "[\n\t\"b\", # Bo\n\t\"c\",\n]"},
		{"[ # none yet\n]", `["a"]`, "[ # none yet\n  \"a\",\n]"},
		{"[\n  { b = '2', a = '}' }, # CI\n]", `[{ a = "}", b = "2" }, { a = "3" }]`, "[\n  { b = '2', a = '}' }, # CI\n  { a = \"3\" },\n]"},
		{`{version='^1', git='x', unsigned=true}`, `{ git = "x", version = "^2", unsigned = true }`, `{version="^2", git='x', unsigned=true}`},
		{`{ git = 'x' }`, `{ git = "x", as = "y" }`, `{ git = 'x', as = "y" }`},
		{`{ unsigned = true, as = 'y', git = 'x' }`, `{ git = "x", version = "^1", unsigned = true }`, `{ unsigned = true, git = 'x', version = "^1" }`},
		{`{ as = 'y', version = '^1', git = 'x' }`, `{ git = "x", version = "^1" }`, `{ version = '^1', git = 'x' }`},
		{`['a']`, `["a", "b"]`, `["a", "b"]`},
	} {
		if got := revise(c[0], c[1]); got != c[2] {
			t.Errorf("%s\nbecame:\n%s\nwant:\n%s", c[0], got, c[2])
		}
	}
}

func TestRevisedListsReadBack(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "#", ",]"}), 0, 4)
	gap := rapid.SampledFrom([]string{"", " ", "\n", "\n  ", " # a, \"b\" ]\n"})
	rapid.Check(t, func(t *rapid.T) {
		old := "[" + gap.Draw(t, "gap")
		items := words.Draw(t, "old")
		for i, item := range items {
			if old += Quote(item) + gap.Draw(t, "gap"); i < len(items)-1 || rapid.Bool().Draw(t, "comma") {
				old += "," + gap.Draw(t, "gap")
			}
		}
		want := words.Draw(t, "new")
		revised := revise(old+"]", List(want))
		var got struct{ V []string }
		if err := Decode("a.toml", []byte("v = "+revised), &got); err != nil || !slices.Equal(got.V, want) {
			t.Fatalf("%v: %s, want %s", err, revised, strings.Join(want, " "))
		}
	})
}

func TestRevisedTablesKeepTheirOrder(t *testing.T) {
	fields := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) Field {
		return Field{rapid.SampledFrom([]string{"a", "b", "c", "d,e"}).Draw(t, "key"), Quote(rapid.SampledFrom([]string{"x", ",", "}"}).Draw(t, "value"))}
	}), 1, 4, func(f Field) string { return f.Key })
	rapid.Check(t, func(t *rapid.T) {
		old, now := fields.Draw(t, "old"), fields.Draw(t, "new")
		place := func(f Field) int {
			if i := slices.IndexFunc(old, func(o Field) bool { return o.Key == f.Key }); i >= 0 {
				return i
			}
			return len(old)
		}
		want := slices.SortedStableFunc(slices.Values(now), func(a, b Field) int { return place(a) - place(b) })
		if got := revise(Inline(old), Inline(now)); got != Inline(want) {
			t.Fatalf("got %s, want %s", got, Inline(want))
		}
	})
}
