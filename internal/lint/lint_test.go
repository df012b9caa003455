package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/lint"
	"github.com/skillpkg/skillpkg/internal/samples"
	"github.com/skillpkg/skillpkg/internal/scaffold"
)

const described = "description: Writes memos. Use when asked for one.\n"

func doc(name, fields, body string) string {
	return "---\nname: " + name + "\n" + described + fields + "---\n" + body
}

type files map[string]string

func (all files) write(t testing.TB, dir string) string {
	for name, content := range all {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// check returns the findings as "level rule:line", joined by commas.
func check(t testing.TB, dir string, fix bool) string {
	t.Helper()
	report, err := lint.Folder(dir, fix)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, f := range report.Findings {
		if f.Mend == "" || f.Line < 1 {
			t.Errorf("no mend or no line: %+v", f)
		}
		all = append(all, fmt.Sprintf("%s %s:%d", f.Level, f.Rule, f.Line))
	}
	return strings.Join(all, ", ")
}

// The cases that the reference validator, skills-ref, documents.
func TestReferenceValidator(t *testing.T) {
	long := strings.Repeat("a", 65)
	for _, c := range []struct{ title, folder, doc, want string }{
		{"minimal", "a", doc("a", "", ""), ""},
		{"six fields", "a", doc("a", "license: MIT\ncompatibility: git\nallowed-tools: Bash(git:*) Read\nmetadata:\n  k: v\n", ""), ""},
		{"Chinese", "技能", doc("技能", "", ""), ""},
		{"Russian", "навык", doc("навык", "", ""), ""},
		{"Russian with a hyphen", "мой-навык", doc("мой-навык", "", ""), ""},
		{"decomposed accent", "caf\u00e9", doc("cafe\u0301", "", ""), ""},
		{"empty compatibility", "a", doc("a", "compatibility:\n", ""), ""},
		{"nested metadata", "a", doc("a", "metadata:\n  k:\n    l: v\n", ""), ""},
		{"64 characters", long[1:], doc(long[1:], "", ""), ""},
		{"upper case", "Memo", doc("Memo", "", ""), "error name:2"},
		{"upper-case Russian", "НАВЫК", doc("НАВЫК", "", ""), "error name:2"},
		{"long name", long, doc(long, "", ""), "error name:2"},
		{"leading hyphen", "-a", doc("-a", "", ""), "error name:2"},
		{"doubled hyphen", "a--b", doc("a--b", "", ""), "error name:2"},
		{"underscore", "a_b", doc("a_b", "", ""), "error name:2"},
		{"no name", "a", "---\n" + described + "---\n", "error name:1"},
		{"folder mismatch", "b", doc("a", "", ""), "error name-folder:2"},
		{"unknown field", "a", doc("a", "colour: red\n", ""), "error unknown-field:4"},
		{"vendor field", "a", doc("a", "model: opus\n", ""), "warning vendor-field:4"},
		{"vendor's loose value", "a", doc("a", "argument-hint: [a] [b]\n", ""), "warning vendor-field:4, warning yaml:4"},
		{"long description", "a", "---\nname: a\ndescription: Use when " + strings.Repeat("x", 1016) + "\n---\n", "error description:3"},
		{"blank description", "a", "---\nname: a\ndescription: ' '\n---\n", "error description:1"},
		{"long compatibility", "a", doc("a", "compatibility: "+strings.Repeat("x", 501)+"\n", ""), "error compatibility:4"},
		{"no frontmatter", "a", "# A\n", "error frontmatter:1"},
		{"unclosed", "a", "---\nname: a\n" + described, "error frontmatter:1"},
		{"bad YAML", "a", doc("a", "license: [MIT\n", ""), "error yaml:4"},
		{"not a map", "a", "---\n- a\n- b\n---\n", "error description:1"},
		{"repeated key", "a", doc("a", "name: a\n", ""), "error yaml:4"},
		{"flow style", "a", doc("a", "metadata: {k: v}\n", ""), "warning yaml-style:4"},
		{"dashes in a line", "a", doc("a", "license: a --- b\n", ""), "warning yaml-style:4"},
	} {
		t.Run(c.title, func(t *testing.T) {
			dir := files{c.folder + "/SKILL.md": c.doc}.write(t, t.TempDir())
			for _, target := range []string{dir, filepath.Join(dir, c.folder)} {
				if got := check(t, target, false); got != c.want {
					t.Errorf("%s: got %q, want %q", target, got, c.want)
				}
			}
		})
	}
}

func TestRules(t *testing.T) {
	other := "---\nname: b\ndescription: Books flights. Use when travelling.\n---\n"
	const bounded = `{"input": {"type": "object", "properties": {"n": {"type": "integer", "maximum": 3, "description": "N."}}}}`
	for _, c := range []struct {
		body  string
		files files
		want  string
	}{
		{"", files{"a/SKILL.md": "---\nname: a\ndescription: Memos. Do not use for mail.\n---\n"}, "warning no-trigger:3"},
		{"", files{"b/SKILL.md": doc("b", "", "")}, "warning similar-description:3"},
		{strings.Repeat("x\n", 501), nil, "warning token-cost:5"},
		{"\n[x](gone.md)", nil, "error broken-link:6"},
		{"[x](<my file.md>) [y](my%20file.md#top) [z](https://a.b/c.md) [w](url) `[v](no.md)`\n```\n[u](no.md)\n```", files{"a/my file.md": ""}, ""},
		{"[x](drafts/x.md)", files{"a/drafts/x.md": "", "a/skill.toml": `exclude = ["drafts/"]`}, "error broken-link:5"},
		{"[x](../../x.md)", nil, "error outside-link:5"},
		{"[x](/home/ann/x.md) [y](../b/gone.md)", files{"b/SKILL.md": other}, "error broken-link:5, error outside-link:5"},
		{"[x](../b/SKILL.md)", files{"b/SKILL.md": other}, ""},
		{"[x](../b/SKILL.md)", files{"b/SKILL.md": other, "a/skill.toml": "[dependencies]"}, "error outside-link:5"},
		{"Run `scripts/go.py`.", nil, "warning missing-file:5"},
		{"Run `scripts/go.py` of `b`.", files{"b/SKILL.md": other, "b/scripts/go.py": ""}, ""},
		{"", files{"a/skill.toml": "[run]\ncommand = ['sh', 'go.sh']"}, "error run:2"},
		{"", files{"a/skill.toml": "\ncolour = 1"}, "error config:2"},
		{"", files{"a/skill.toml": "[dependencies]\nc = '*'"}, "error dependency:2"},
		{"", files{"b/SKILL.md": other, "a/skill.toml": "[dependencies]\nb = '*'", "b/skill.toml": "[dependencies]\na = '*'"}, "warning dependency-cycle:2"},
		{"", files{"a/schema.json": "{\n,}"}, "error schema:2"},
		{"", files{"a/schema.json": "{\n\"input\": {\"type\": 3}}"}, "error schema:2"},
		{"", files{"a/schema.json": "{\"input\": {\"properties\": {\n\"s\": {\"type\": \"string\"}}}}"}, "warning parameter-bounds:2, warning parameter-description:2"},
		{"", files{"a/schema.json": bounded, "a/examples/x.json": "{\n\"input\": {\"n\": 4}, \"output\": 1}"}, "error example:2"},
		{"", files{"a/evals/triggers.json": `{"should": 1}`}, "error evals:1"},
		{"", files{"tests/b/SKILL.md": other, "a/b/SKILL.md": other}, "note skipped:1, note skipped:1"},
		{"", files{"docs/a/SKILL.md": doc("a", "", "Other.")}, "warning duplicate-name:1"},
	} {
		dir := c.files.write(t, files{"a/SKILL.md": doc("a", "", c.body)}.write(t, t.TempDir()))
		if got := check(t, dir, false); got != c.want {
			t.Errorf("%.40q %v: got %q, want %q", c.body, c.files, got, c.want)
		}
	}
}

func TestFixKeepsEncoding(t *testing.T) {
	const before = "---\nname: My Memo\ndescription: Use when: a \"memo\" is due\n---\nText.\n"
	const after = "---\nname: my-memo\ndescription: \"Use when: a \\\"memo\\\" is due\"\n---\nText.\n"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, encode := range []func(string) string{
		strings.Clone, crlf,
		func(s string) string { return "\uFEFF" + s },
		func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(crlf(s), ""), "\x00") + "\x00" },
	} {
		dir := files{"my-memo/skill.md": encode(before)}.write(t, t.TempDir())
		if left := check(t, dir, true); left != "" && left != "warning encoding:1" {
			t.Errorf("left: %s", left)
		}
		if got, _ := os.ReadFile(filepath.Join(dir, "my-memo", "SKILL.md")); string(got) != encode(after) {
			t.Errorf("got %q, want %q", got, encode(after))
		}
	}
}

func TestNewSkillsAreClean(t *testing.T) {
	dir := t.TempDir()
	for i := range 32 {
		parts := scaffold.Parts{Schema: i&1 > 0, Script: i&2 > 0, Examples: i&4 > 0, Evals: i&8 > 0, Full: i&16 > 0}
		if _, err := scaffold.Create(filepath.Join(dir, fmt.Sprint(i)), parts); err != nil {
			t.Fatal(err)
		}
	}
	if got := check(t, dir, false); got != "" {
		t.Error(got)
	}
}

func TestSamplesAreClean(t *testing.T) {
	all, err := samples.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range all {
		dir := t.TempDir()
		if _, err := r.Create(dir); err != nil {
			t.Fatal(err)
		}
		// The repository of one skill takes its name here.
		if r.Name == "caiwu" {
			r.Name = "数据汇总"
			if err := os.Rename(filepath.Join(dir, "caiwu"), filepath.Join(dir, r.Name)); err != nil {
				t.Fatal(err)
			}
		}
		if got := check(t, filepath.Join(dir, r.Name), false); got != "" {
			t.Errorf("%s: %s", r.Name, got)
		}
	}
}

func TestCorpus(t *testing.T) {
	for _, name := range gittest.CorpusNames(t) {
		dir := t.TempDir()
		gittest.Corpus(t, name).Git("clone", "-q", "--shared", ".", dir)
		t.Logf("%s: %.200s", name, check(t, dir, false))
	}
}

func FuzzFix(f *testing.F) {
	f.Add("\n---\nname: A\ndescription: a: b\n---\n[a](<b.md>) [c]( ) `scripts/x.py`\n[d]: /\n")
	f.Add("---\ndescription: a\n---")
	f.Fuzz(func(t *testing.T, content string) {
		dir := filepath.Join(files{"a/SKILL.md": content}.write(t, t.TempDir()), "a")
		if fixed, again := check(t, dir, true), check(t, dir, false); fixed != again {
			t.Errorf("%q after fixing, then %q", fixed, again)
		}
	})
}
