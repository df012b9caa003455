package lint_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFixingTwiceChangesNothingMore(t *testing.T) {
	lines := rapid.SampledFrom([]string{"", "---", "name: A", "name: a", "description: a: b", "description: Use when asked.", "[a](<b.md>)", "[c]( )", "`scripts/x.py`", "[d]: /", "```"})
	rapid.Check(t, func(r *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "line end")
		content := strings.Join(slices.Concat([]string{"---"}, rapid.SliceOfN(lines, 0, 4).Draw(r, "front"), []string{"---"}, rapid.SliceOfN(lines, 0, 4).Draw(r, "body")), end)
		dir := filepath.Join(files{"a/SKILL.md": content}.write(t, t.TempDir()), "a")
		fixed := check(t, dir, true)
		once, _ := os.ReadFile(filepath.Join(dir, "SKILL.md"))
		again := check(t, dir, true)
		if twice, err := os.ReadFile(filepath.Join(dir, "SKILL.md")); err != nil || fixed != again || !bytes.Equal(once, twice) {
			r.Fatalf("%q gives %q, then %q gives %q", once, fixed, twice, again)
		}
	})
}
