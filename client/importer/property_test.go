package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryFormatCarriesEachGitSkill(t *testing.T) {
	// Each takes a skill's name and ref.
	layouts := map[string]struct{ start, entry, between, end string }{
		"apm.yml":            {"dependencies:\n  apm:\n", "    - {git: oak/kit, skills: [%q], ref: %q}", "\n", "\n"},
		"agents.toml":        {"version = 1\n", "[[skills]]\nname = %q\nsource = \"oak/kit@%s\"", "\n", "\n"},
		"toolhive.lock.yaml": {"version: 2\nskills:\n", `  - {name: %q, source: "git://github.com/oak/kit@%s#skills/x", digest: c1}`, "\n", "\n"},
		"skills-lock.json":   {`{"version": 1, "skills": {`, `%q: {"source": "oak/kit", "sourceType": "github", "ref": %q}`, ",\n", "}}"},
		".skill-lock.json":   {`{"version": 3, "skills": {`, `%q: {"source": "oak/kit", "sourceType": "github", "pinnedRef": %q}`, ",\n", "}}"},
	}
	rapid.Check(t, func(t *rapid.T) {
		refs := rapid.MapOfN(rapid.StringMatching(`[a-z笔][a-z0-9记-]{0,8}`), rapid.StringMatching(`main|v1\.[0-9]\.0|release-[0-9]`), 1, 5).Draw(t, "skills")
		bom, lineEnd := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		for _, f := range Formats() {
			l := layouts[f.File]
			var entries []string
			for _, name := range slices.Sorted(maps.Keys(refs)) {
				entries = append(entries, fmt.Sprintf(l.entry, name, refs[name]))
			}
			r, err := f.Parse([]byte(bom+strings.ReplaceAll(l.start+strings.Join(entries, l.between)+l.end, "\n", lineEnd)), nil)
			if err != nil || len(r.Wants) != len(refs) {
				t.Fatalf("%s: %+v, %v", f.File, r, err)
			}
			got := map[string]string{}
			for _, w := range r.Wants {
				if w.Git == kit {
					got[strings.Join(w.Names, " ")] = w.Ref
				}
			}
			if !maps.Equal(got, refs) {
				t.Fatalf("%s: %+v", f.File, r.Wants)
			}
		}
	})
}
