package importer

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

const kit = "https://github.com/oak/kit.git"

var examples = map[string]struct {
	file, lock string
	agents     []string
	wants      []Want
	skipped    []string
}{
	"skills-lock.json": {
		file: `{"version": 1, "skills": {
"memo": {"source": "oak/kit", "ref": "v1.2.0", "sourceType": "github", "skillPath": "skills\\memo\\SKILL.md", "computedHash": "ab"},
"笔记": {"source": ".\\mine", "sourceType": "local", "computedHash": "cd"},
"root": {"source": "g/r", "sourceUrl": "git@git.example.com:g/r.git", "sourceType": "git", "skillPath": "SKILL.md"},
"web": {"source": "example.com", "sourceType": "well-known"}}}`,
		wants: []Want{
			{Label: "memo", Names: []string{"memo"}, Git: kit, Path: "skills/memo", Ref: "v1.2.0", Hash: "ab"},
			{Label: "root", Names: []string{"root"}, Git: "git@git.example.com:g/r.git", Path: "."},
			{Label: "笔记", Names: []string{"笔记"}, Local: "mine"},
		},
		skipped: []string{"web"},
	},
	".skill-lock.json": {
		file: `{"version": 3, "dismissed": {}, "skills": {"memo": {"source": "oak/kit", "sourceType": "github",
"sourceUrl": "https://github.com/oak/kit.git", "skillFolderHash": "12", "pinnedRef": "v2"}}}`,
		wants: []Want{{Label: "memo", Names: []string{"memo"}, Git: kit, Ref: "v2", Hash: "12"}},
	},
	"apm.yml": {
		file: `name: shop
target: claude, vscode
dependencies:
  apm:
    - oak/kit/skills/memo#v1.2.0
    - {git: "https://me:secret@git.example.com/oak/kit.git", path: skills/chart, ref: ^2.0.0, alias: chart2}
    - {git: oak/bundle, skills: [memo, chart], ref: 1.10}
    - ./local/notes
    - {name: audit, marketplace: oak-market}
    - {id: oak/pack, registry: corp}
  mcp: [a]
devDependencies:
  apm: ["git.example.com:8443/oak/dev"]
`,
		lock: `dependencies:
  - {repo_url: Oak/Kit, virtual_path: skills/memo, resolved_commit: c1, depth: 1}
  - {repo_url: oak/kit, host: git.example.com, virtual_path: skills/chart, resolved_commit: c2, depth: 1}
  - {repo_url: oak/base, resolved_commit: c3, depth: 2}
`,
		agents: []string{"claude-code", "github-copilot"},
		wants: []Want{
			{Label: "oak/kit/skills/memo", Git: kit, Path: "skills/memo", Ref: "v1.2.0", Commit: "c1"},
			{Label: "https://git.example.com/oak/kit.git/skills/chart", Git: "https://me:secret@git.example.com/oak/kit.git", Path: "skills/chart", Range: "^2.0.0", As: "chart2", Commit: "c2"},
			{Label: "oak/bundle", Git: "https://github.com/oak/bundle.git", Names: []string{"memo", "chart"}, Ref: "1.10"},
			{Label: "./local/notes", Local: "local/notes"},
			{Label: "git.example.com:8443/oak/dev", Git: "https://git.example.com:8443/oak/dev.git"},
			{Label: "https://github.com/oak/base.git", Git: "https://github.com/oak/base.git", Commit: "c3"},
		},
		skipped: []string{"audit", "oak/pack", "mcp"},
	},
	"agents.toml": {
		file: `version = 1
agents = ["claude"]
skills = [
  {name = "memo", source = "oak/kit@release/1"},
  {name = "*", source = "oak/kit", exclude = ["old"]},
  {name = "*", source = "git:git://example.com/a/b.git", exclude = ["old"]},
  {name = "notes", source = "path:mine/notes"},
  {name = "web", source = "https://example.com/skills"},
]
[[mcp]]
name = "db"
`,
		lock: `version = 1
[skills.memo]
source = "oak/kit@release/1"
resolved_path = "skills/memo"
resolved_commit = "c1"
[skills.chart]
source = "oak/kit"
commit = "c2"
`,
		agents: []string{"claude-code", "codex"},
		wants: []Want{
			{Label: "memo", Names: []string{"memo"}, Git: kit, Ref: "release/1", Path: "skills/memo", Commit: "c1"},
			{Label: "chart", Names: []string{"chart"}, Git: kit, Commit: "c2"},
			{Label: "git:git://example.com/a/b.git", Git: "git://example.com/a/b.git", Exclude: []string{"old"}},
			{Label: "notes", Names: []string{"notes"}, Local: "mine/notes"},
		},
		skipped: []string{"mcp", "web"},
	},
	"toolhive.lock.yaml": {
		file: `version: 2
skills:
  - {name: pdf, source: pdf, resolvedReference: "localhost:5000/acme/pdf:v1", digest: "sha256:ab", provenance: {publicKey: k}}
  - {name: memo, source: "git://github.com/oak/kit@main#skills/memo", digest: c1}
  - {name: built, source: built, digest: "sha256:cd"}
`,
		wants: []Want{
			{Label: "pdf", OCI: "localhost:5000/acme/pdf", Ref: "v1", Digest: "sha256:ab"},
			{Label: "memo", Names: []string{"memo"}, Git: kit, Ref: "main", Path: "skills/memo", Commit: "c1"},
		},
		skipped: []string{"the signer of pdf", "built"},
	},
}

func TestFormats(t *testing.T) {
	crlf := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for saved, save := range map[string]func(string) []byte{
		"clean":        func(s string) []byte { return []byte(s) },
		"BOM and CRLF": func(s string) []byte { return []byte(crlf(s)) },
		"UTF-16": func(s string) (b []byte) {
			for _, unit := range utf16.Encode([]rune(crlf(s))) {
				b = binary.LittleEndian.AppendUint16(b, unit)
			}
			return b
		},
	} {
		for _, f := range Formats() {
			e := examples[f.File]
			r, err := f.Parse(save(e.file), save(e.lock))
			if err != nil {
				t.Fatalf("%s, %s: %v", f.File, saved, err)
			}
			var skipped []string
			for _, s := range r.Skipped {
				skipped = append(skipped, s.What)
			}
			if !reflect.DeepEqual(r.Wants, e.wants) || !slices.Equal(r.Agents, e.agents) || !slices.Equal(skipped, e.skipped) {
				t.Errorf("%s, %s:\n got %+v\nwant %+v %+v %+v", f.File, saved, r, e.agents, e.wants, e.skipped)
			}
		}
	}
}

func TestDamagedFilesAreNamed(t *testing.T) {
	for _, f := range Formats() {
		for _, content := range []string{"", `{"version": 1, "skills": {`, "<<<<<<< HEAD\n", "[1, 2]"} {
			if _, err := f.Parse([]byte(content), nil); err == nil || !strings.HasPrefix(err.Error(), f.File) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s holding %q: %v", f.File, content, err)
			}
		}
	}
}

// The hash is the one that skills 1.7.4 wrote for these files.
func TestHashMatches(t *testing.T) {
	const hash = "6fd3735e942b93c55c21f5b6f95f027c86ded4ebd99004800b6b7ec77d126245"
	files := []artifact.File{artifact.NewFile("SKILL.md", false, []byte("---\nname: memo\ndescription: Memos.\n---\nMemo.\n"))}
	for name := range strings.FieldsSeq("metadata.json scripts/a.sh scripts-b.txt Refs/B.md Refs/a.md _x/1 .env é.md 10.md 2.md a_b a-b a.b 数据.md") {
		files = append(files, artifact.NewFile(name, false, []byte(name+"\n")))
	}
	if ok, err := HashMatches(hash, files, false); !ok || err != nil {
		t.Errorf("the same files: %v, %v", ok, err)
	}
	if ok, _ := HashMatches(hash, files[:5], false); ok {
		t.Error("other files match")
	}
	doc, _ := files[0].Read()
	docOnly := artifact.DigestOf(append([]byte("SKILL.md"), doc...)).Hex()
	for _, atRoot := range []bool{true, false} {
		if ok, _ := HashMatches(docOnly, files, atRoot); ok != atRoot {
			t.Errorf("at the root %v, the hash of SKILL.md alone gives %v", atRoot, ok)
		}
	}
}

func FuzzParse(f *testing.F) {
	for i, format := range Formats() {
		f.Add(uint8(i), []byte(examples[format.File].file), []byte(examples[format.File].lock))
	}
	f.Fuzz(func(t *testing.T, i uint8, file, lock []byte) {
		r, err := Formats()[int(i)%len(Formats())].Parse(file, lock)
		if err != nil {
			return
		}
		for _, w := range r.Wants {
			if sources := slices.DeleteFunc([]string{w.Git, w.OCI, w.Local}, func(s string) bool { return s == "" }); len(sources) != 1 {
				t.Errorf("%+v has %d sources", w, len(sources))
			}
		}
	})
}
