package manifest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/fault"
)

const handWritten = `# Our skills.
agents = [
  "codex", # the one we pay for
]

[dependencies]
# Month-end close.
"Finance/Summary"   = '^1'   # keep on 1
"ops/triage" = { version = "^2", as = "triage2" }

# Being tried out.
[dependencies."text/cleanup"]
version = "^1" # loose

[registries.default]
url = "https://skills.example.com"
`

func edit(t rapid.TB, source string, change func(m *Manifest)) string {
	t.Helper()
	m, err := Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	change(m)
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func setVersion(m *Manifest, name, version string) {
	d := m.Dependencies[name]
	d.Version = version
	m.Dependencies[name] = d
}

func TestEditsKeepCommentsAndOrder(t *testing.T) {
	want := strings.NewReplacer(
		`'^1'`, `"^2"`,
		`"ops/triage" = { version = "^2", as = "triage2" }`, `"财务/汇总" = "1.0.0"`,
		`"^1" # loose`, `"~1.4" # loose`,
	).Replace(handWritten)
	for _, end := range []string{"\n", "\r\n"} {
		got := edit(t, strings.ReplaceAll(handWritten, "\n", end), func(m *Manifest) {
			setVersion(m, "finance/summary", "^2")
			setVersion(m, "text/cleanup", "~1.4")
			setVersion(m, "财务/汇总", "1.0.0")
			delete(m.Dependencies, "ops/triage")
		})
		if got != strings.ReplaceAll(want, "\n", end) {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestEditsReadBack(t *testing.T) {
	sources := []string{"", "# only a comment", handWritten, "\ufeff" + handWritten, `dependencies."ops/triage" = "1"`, "[dependencies]\n\"ops/triage\".version = \"1\"\n"}
	names := []string{"finance/summary", "ops/triage", "text/cleanup", "a/new"}
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.SampledFrom(sources).Draw(t, "source")
		for range 3 {
			var want *Manifest
			source = edit(t, source, func(m *Manifest) {
				want, m.Agents = m, []string{rapid.SampledFrom([]string{"codex", "amp"}).Draw(t, "agent")}
				for _, name := range names {
					d := m.Dependencies[name]
					d.Version = rapid.SampledFrom([]string{d.Version, "", "^3"}).Draw(t, "version")
					d.As = rapid.SampledFrom([]string{d.As, "", "other"}).Draw(t, "as")
					if m.Dependencies[name] = d; rapid.Bool().Draw(t, "drop") {
						delete(m.Dependencies, name)
					}
				}
			})
			got, _ := Parse([]byte(source))
			if !reflect.DeepEqual(got.flatten(), want.flatten()) {
				t.Fatalf("wrote:\n%s\nwant %v", source, want.flatten())
			}
		}
	})
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"[dependenciez]\n": `skillpkg.toml:1: unknown key "dependenciez" [did you mean "dependencies"?]`,
		"[dependencies]\n\"a/b\" = { versiom = \"1\" }\n":  `skillpkg.toml:2: unknown key "versiom" [did you mean "version"?]`,
		"[dependencies]\n\"a/b\" = \"^^1\"\n":              "skillpkg.toml:2",
		"[dependencies]\n\"a/b\" = \"1\"\n\"A/b\" = \"2\"": "the same skill",
		"[dependencies]\nagents = [\"codex\"]":             "skillpkg.toml:2: dependencies.agents must be text in quotes",
		"[registries.corp]\nurl = \"https://a.example\"":   "lists no namespaces",
	} {
		_, err := Parse([]byte(source))
		if got := fmt.Sprint(err, fault.Hints(err)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(handWritten)
	f.Add(`dependencies = { "a/b" = "1" }`)
	f.Fuzz(func(t *testing.T, source string) {
		m, err := Parse([]byte(source))
		if err != nil {
			return
		}
		setVersion(m, "a/new", "^1")
		if data, err := m.Encode(); err == nil {
			if got, _ := Parse(data); !reflect.DeepEqual(got.Names(), m.Names()) {
				t.Errorf("wrote:\n%s", data)
			}
		}
	})
}
