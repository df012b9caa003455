package index

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTagForms(t *testing.T) {
	for _, c := range []struct {
		name, prefix, version string
		covers                bool
	}{
		{"v1.2.3", "", "1.2.3", true}, {"1.2.3", "", "1.2.3", true}, {"v1.2", "", "1.2.0", true},
		{"memo-v1.2.3-rc.1", "", "1.2.3-rc.1", true}, {"Memo--v1.2.3", "", "1.2.3", true}, {"memo/v1.2.3", "", "1.2.3", true},
		{"@oak/memo@1.2.3", "", "1.2.3", true}, {"office@1.2.3", "", "1.2.3", true}, {"plugins/office/v1.0.0", "", "1.0.0", true},
		{"skill-v1.0.0", "", "1.0.0", true}, {"cli-v1.0.0", "", "1.0.0", false}, {"memo-v2-v1.0.0", "", "1.0.0", false},
		{"cli-v1.0.0", "cli-v", "1.0.0", true}, {"v1.0.0", "cli-", "", false}, {"latest", "", "", false}, {"v1", "", "", false},
	} {
		tag, ok := ParseTag(c.name, c.prefix)
		if tag.Version.String() != c.version || (ok && tag.MayCover("memo", "plugins/office/skills/writer")) != c.covers {
			t.Errorf("%+v: got %+v", c, tag)
		}
	}
}

func TestScopedTagsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`x[a-z数]{0,4}(-v?[a-z0-9]{1,3}){0,2}`).Draw(t, "name")
		v := rapid.StringMatching(`[0-9]\.[0-9]\.[0-9](-v[a-z])?`).Draw(t, "version")
		tag, _ := ParseTag(name+rapid.SampledFrom([]string{"-v", "--v", "/v", "@"}).Draw(t, "separator")+v, "")
		if tag.Scope != name || tag.Version.String() != v || !tag.MayCover(name, "") || tag.MayCover("other", "skills/other") {
			t.Fatalf("got %+v", tag)
		}
	})
}

func FuzzParseTag(f *testing.F) {
	f.Add("memo--v1.2.3", "")
	f.Fuzz(func(t *testing.T, name, prefix string) {
		if tag, ok := ParseTag(name, prefix); ok && (tag.Version.IsZero() || !strings.HasPrefix(name, tag.Scope) || !tag.MayCover("", "x/"+tag.Scope) && normal(tag.Scope) == tag.Scope) {
			t.Fatalf("got %+v", tag)
		}
	})
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 a\x0001234567890123456789"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := ParseTree(data)
		for _, e := range entries {
			if len(e.ID) != 40 || strings.Contains(e.Name, "\x00") {
				t.Fatalf("got %+v", e)
			}
		}
	})
}
