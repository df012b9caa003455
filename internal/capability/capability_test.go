package capability

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func of(t rapid.TB, front, body, name, content string) Set {
	set, err := Of([]artifact.File{
		artifact.NewFile("SKILL.md", false, []byte("---\ndescription: d\n"+front+"\n---\n"+body)),
		artifact.NewFile(name, false, []byte(content)),
	})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestOf(t *testing.T) {
	for want, c := range map[Capability][4]string{
		{Tool, "Bash(git:*)"}:               {"allowed-tools: Bash(git:*)"},
		{Hook, "Stop [{command: date}]"}:    {"hooks:\n  Stop:\n    - command: date"},
		{Installer, "{kind: brew}"}:         {`metadata: {"openclaw": {"install": [{"kind": "brew"}]}}`},
		{Dispatch, "tool exec"}:             {"command-dispatch: tool\ncommand-tool: exec"},
		{Shell, "date"}:                     {"", "Use `panic!` or `x`. Today: !`date`"},
		{Shell, "ls"}:                       {"", "```!\nls\n```"},
		{Shell, "a/skill.md: id"}:           {"", "", "a/skill.md", "!`id`"},
		{Hook, "skills/a/SKILL.md: Stop b"}: {"", "", "skills/a/SKILL.md", "---\ndescription: d\nhooks: {Stop: b}\n---\n"},
		{Host, "b.example"}:                 {"", "See https://a.example@B.example:80/x."},
		{Script, "go"}:                      {"", "", "go", "#!/bin/sh"},
		{Plugin, pluginFile}:                {"", "", pluginFile, "{}"},
		{Server, `db {"command":"a"}`}:      {"", "", ".mcp.json", `{"mcpServers": {"db": {"command": "a"}}}`},
		{Server, "command: a"}:              {"", "", "agents/openai.yaml", "dependencies: {tools: [{type: mcp, command: a}]}"},
		{Permission, "network"}:             {"", "", "skill.toml", "[permissions]\nnetwork = true"},
		{Run, `["ls"]`}:                     {"", "", "skill.toml", "[run]\ncommand = ['ls']\n[permissions]\napproval = true"},
	} {
		if got := of(t, c[0], c[1], c[2], c[3]); !slices.Equal(got, Set{want}) {
			t.Errorf("%q: got %v, want %v", c, got, want)
		}
	}
}

func TestPluginCommands(t *testing.T) {
	const tools = "---\nargument-hint: [a] [b]\nallowed-tools: Bash(git:*)\n---\n"
	for _, c := range []struct {
		manifest, name, content string
		want                    Set
	}{
		{"", "commands/a.md", "!`id`", nil},
		{"{}", "notes/a.md", "!`id`", nil},
		{"{}", "commands/a.md", "---\ndescription: Only words.\n---\n", nil},
		{"{}", "Commands/git/A.md", "!`id`", Set{{Shell, "Commands/git/A.md: id"}}},
		{"{}", "commands/a.md", "\uFEFF" + strings.ReplaceAll(tools, "\n", "\r\n"), Set{{Tool, "commands/a.md: Bash(git:*)"}}},
		{"{}", "agents/a.md", "---\nhooks: {Stop: b}\n---\n", Set{{Hook, "agents/a.md: Stop b"}}},
		{`{"commands": "./more/"}`, "more/a.md", "!`id`", Set{{Shell, "more/a.md: id"}}},
		{`{"commands": "./more"}`, "more2/a.md", "!`id`", nil},
		{`{"commands": ["./"]}`, "a.md", "!`id`", Set{{Shell, "a.md: id"}}},
		{`{"commands": {"x": {"source": "./a.md"}}}`, "a.md", "!`id`", Set{{Shell, "a.md: id"}}},
		{"{\"commands\": {\"x\": {\"content\": \"!`id`\", \"allowedTools\": [\"Bash\"]}}}", "a.md", "", Set{{Tool, "/x: Bash"}, {Shell, "/x: id"}}},
	} {
		files := []artifact.File{artifact.NewFile(c.name, false, []byte(c.content))}
		if c.manifest != "" {
			files = append(files, artifact.NewFile(pluginFile, false, []byte(c.manifest)))
		}
		set, err := Of(files)
		if got := Gained(Set{{Plugin, pluginFile}}, set).Powers; err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, %v", c, got, err)
		}
	}
}

func TestGained(t *testing.T) {
	g := Gained(Set{{Tool, "Bash"}, {Permission, "read a"}}, Set{{Tool, "Bash(ls)"}, {Host, "a.example"}, {Permission, "read a/b"}, {Permission, "read ab"}})
	if !slices.Equal(g.Powers, Set{{Permission, "read ab"}}) || !slices.Equal(g.Informs, Set{{Host, "a.example"}}) {
		t.Errorf("got %v", g)
	}
}

func TestShellIsFoundAfterAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if set := of(t, "", rapid.StringMatching("[a!`~ \n]*").Draw(t, "text")+"\n!`date`", "", ""); !set.has(Shell, "date") {
			t.Fatalf("got %v", set)
		}
	})
}

func FuzzOf(f *testing.F) {
	f.Add("hooks: &a {x: *a}", "!`a`", pluginFile, `{"hooks": ["a", {}]}`)
	f.Fuzz(func(t *testing.T, front, body, name, content string) {
		if g := Gained(of(t, front, body, name, content), of(t, front, body, name, content)); g.Powers != nil || g.Informs != nil {
			t.Errorf("the same files gain %v", g)
		}
	})
}
