package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// newAgentUser has installed a kit, of which the profile "bot" sees all but oak/secret.
func newAgentUser(t *testing.T) *user {
	u := newcomer(t)
	kit := gittest.NewAt(t, filepath.Join(t.TempDir(), "oak", "kit"))
	for _, name := range []string{"echo", "pay", "汇总", "idle", "secret"} {
		kit.Write(name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: Does %[1]s.\n---\nBody of %[1]s\n", name))
		kit.Write(name+"/skill.toml", fmt.Sprintf("[run]\ncommand = [\"cat\"]\n[permissions]\napproval = %t\n", name == "pay"))
	}
	kit.Write("echo/schema.json", `{"input":{"type":"object","properties":{"n":{"type":"integer","maximum":9}}},"output":{"type":"object"}}`)
	const list = `{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`
	kit.Write("汇总/schema.json", `{"input":`+list+`,"output":`+list+`}`)
	kit.Write("echo/long 文.md", strings.Repeat("文", 30000))
	kit.Write("echo/data.bin", "\x00\xff\x01")
	kit.Release("v1.0.0")
	put(t, filepath.Join(u.project, "skillpkg.toml"), `agents = ["claude-code"]
[profiles.bot]
see = ["oak/echo", "oak/pay", "oak/汇总", "oak/idle"]
run = ["oak/echo", "oak/pay", "oak/汇总"]
`)
	u.run(0, "install", kit.URL(), "--all", "--allow-unsigned")
	return u
}

type agentSession struct {
	*mcp.ClientSession
	t   testing.TB
	pid int
}

// The two methods of the skills extension.
type (
	skillsParams struct {
		mcp.ParamsBase
		Cursor string `json:"cursor,omitempty"`
		URI    string `json:"uri,omitempty"`
	}
	skillsResult struct {
		mcp.ResultBase
		Skills []struct {
			URI string `json:"uri"`
		} `json:"skills"`
		NextCursor string          `json:"nextCursor"`
		Skill      json.RawMessage `json:"skill"`
	}
)

func (s agentSession) skills(method string, params skillsParams) (*skillsResult, error) {
	return mcp.CallCustomMethod[*skillsParams, *skillsResult](s.t.Context(), s.ClientSession, "skills/"+method, &params)
}

func startMCP(t testing.TB, u *user, opts *mcp.ClientOptions, args ...string) agentSession {
	cmd := exec.Command(filepath.Join(binaries(t), "skillpkg"), append([]string{"mcp", "--project", u.project}, args...)...)
	cmd.Env = u.env
	agent := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts)
	for _, method := range []string{"skills/list", "skills/get"} {
		check(t, mcp.AddSendingCustomMethod[*skillsParams, *skillsResult](agent, method))
	}
	session, err := agent.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	check(t, err)
	t.Cleanup(func() { check(t, session.Close()) })
	return agentSession{session, t, cmd.Process.Pid}
}

// call checks that a tool's answer, as text, matches the pattern. Failures start with "FAILED".
func (s agentSession) call(tool, arguments, pattern string) string {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	got := fmt.Sprint("FAILED ", err)
	if err == nil {
		got = map[bool]string{true: "FAILED "}[result.IsError]
		for _, c := range result.Content {
			if text, ok := c.(*mcp.TextContent); ok {
				got += text.Text + "\n"
			} else {
				got += jsonOf(s.t)(c, nil)
			}
		}
	}
	if !regexp.MustCompile("(?s)"+pattern).MatchString(got) || strings.HasPrefix(got, "FAILED") != strings.HasPrefix(pattern, "FAILED") {
		s.t.Errorf("%s %s: want %#q, got %.600s", tool, arguments, pattern, got)
	}
	return got
}

// task starts a task, and checks its state at its end.
func (s agentSession) task(arguments, pattern string) {
	s.t.Helper()
	var started struct{ ID string }
	check(s.t, json.Unmarshal([]byte(s.call("start_skill", arguments, `"id"`)), &started))
	id, unfinished := fmt.Sprintf(`{"id":%q}`, started.ID), regexp.MustCompile(`"state":"(pending|running)"`)
	for unfinished.MatchString(s.call("get_task", id, `"state"`)) {
		time.Sleep(20 * time.Millisecond)
	}
	s.call("get_task", id, pattern)
}

func jsonOf(t testing.TB) func(any, error) string {
	return func(v any, err error) string {
		t.Helper()
		check(t, err)
		data, err := json.Marshal(v)
		check(t, err)
		return string(data)
	}
}

func TestMCPServesOnlyWhatIsVerifiedAndSeen(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t)
	s, ctx := startMCP(t, u, nil, "--profile", "bot"), t.Context()
	all := s.call("list_skills", `{}`, `^oak/echo: Does echo.\n`) + s.call("search_skills", `{"query":"does secret"}`, `oak/pay`) +
		s.call("load_skill", `{"name":"secre"}`, `FAILED.*no installed skill`) + jsonOf(t)(s.ListTools(ctx, nil)) + jsonOf(t)(s.ListResources(ctx, nil))
	if strings.Contains(all, "secret") || strings.Contains(all, "run_idle") || !strings.Contains(all, "run_echo") {
		t.Error(all)
	}
	s.call("load_skill", `{"name":"secret"}`, `FAILED.*no installed skill`)
	s.call("run_secret", `{}`, `FAILED.*unknown tool`)
	s.call("load_skill", `{"name":"echo"}`, `Body of echo.*data.bin`)
	s.call("read_skill_file", `{"name":"echo","path":"./long 文.md"}`, `文\n.*offset 65538 `)
	s.call("read_skill_file", `{"name":"echo","path":"long 文.md","offset":65538}`, `^文+\n$`)
	s.call("read_skill_file", `{"name":"echo","path":"data.bin"}`, `"blob":"AP8B"`)
	jsonOf(t)(s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "skill://oak/echo/long%20%E6%96%87.md"}))
	for _, path := range []string{"../secret/SKILL.md", "../../../skillpkg.toml", "%2e%2e/secret/SKILL.md", filepath.Join(u.project, "skillpkg.toml"), ""} {
		s.call("read_skill_file", fmt.Sprintf(`{"name":"echo","path":%q}`, path), `FAILED.*has no file`)
		if _, err := s.ReadResource(ctx, &mcp.ReadResourceParams{URI: "skill://oak/echo/" + path}); err == nil {
			t.Errorf("read %s", path)
		}
	}

	put(t, filepath.Join(u.skills(), "echo", "SKILL.md"), "---\ndescription: Edited.\n---\n")
	s.call("load_skill", `{"name":"echo"}`, `FAILED.*differs from the lockfile`)
	s.call("run_echo", `{}`, `FAILED.*unknown tool`)
	check(t, os.Symlink(filepath.Join(u.project, "skillpkg.toml"), filepath.Join(u.skills(), "pay", "link.md")))
	s.call("read_skill_file", `{"name":"pay","path":"link.md"}`, `FAILED`)
	u.run(0, "install", "--force")
	s.call("run_echo", `{"n":30}`, `FAILED.*invalid_input`)
	s.call("load_skill", `{"name":"echo"}`, `Body of echo`)

	log, err := os.ReadFile(filepath.Join(u.project, ".skillpkg", "usage.jsonl"))
	check(t, err)
	if strings.Count(string(log), `"kind":"load","profile":"bot","skill":"oak/echo"`) != 2 || strings.Count(string(log), `"kind":"list"`) != 4 {
		t.Error(string(log))
	}
}

// Nothing comes between a change and the call that must notice it.
func TestMCPCallsNoticeChanges(t *testing.T) {
	t.Parallel()
	u := newAgentUser(t)
	s := startMCP(t, u, nil, "--profile", "bot", "--no-sandbox")
	got, err := s.skills("get", skillsParams{URI: "skill://oak/echo/SKILL.md"})
	want := fmt.Sprintf(`{"uri":"skill://oak/echo/data.bin","digest":"sha256:%x","size":3}`, sha256.Sum256([]byte("\x00\xff\x01")))
	if entry := jsonOf(t)(got, err); !strings.Contains(entry, want) || !strings.Contains(entry, `"description":"Does echo."`) {
		t.Error(entry)
	}
	put(t, filepath.Join(u.skills(), "echo", "added.md"), "Not the author's.")
	for _, uri := range []string{"skill://oak/echo/SKILL.md", "skill://oak/secret/SKILL.md", "skill://oak/pay/skill.toml", ""} {
		if _, err := s.skills("get", skillsParams{URI: uri}); err == nil {
			t.Errorf("got %q", uri)
		}
	}
	check(t, os.Remove(filepath.Join(u.skills(), "echo", "added.md")))
	s.call("run_echo", `{"n":30}`, `FAILED.*invalid_input`)
	put(t, filepath.Join(u.skills(), "echo", "data.bin"), "abc")
	s.call("run_echo", `{"n":30}`, `FAILED.*("code":"unverified"|unknown tool)`) // the idle check may come first

	u.run(0, "install", "--force")
	s.call("load_skill", `{"name":"pay"}`, `Body of pay`)
	s.call("list_skills", `{}`, `oak/汇总`)
	check(t, os.Remove(filepath.Join(u.skills(), "汇总", "schema.json")))
	s.call("list_skills", `{}`, `oak/pay: Does pay.\n$`)
	u.run(0, "remove", "pay")
	s.call("load_skill", `{"name":"pay"}`, `FAILED.*no installed skill`)

	s.call("load_skill", `{"name":"idle"}`, `Body of idle`)
	file := filepath.Join(u.project, "skillpkg.toml")
	manifest, err := os.ReadFile(file)
	check(t, err)
	put(t, file, strings.Replace(string(manifest), `, "oak/idle"]`, `]`, 1))
	s.call("load_skill", `{"name":"idle"}`, `FAILED.*no installed skill`)
}

// newLocalUser has installed local skills, given as files by path, and lets agents run them all.
func newLocalUser(t *testing.T, files map[string]string) *user {
	u := newcomer(t)
	put(t, filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n[profiles.default]\nrun = [\"*\"]\n")
	install := []string{"install"}
	for name, content := range files {
		if put(t, filepath.Join(u.project, name), content); path.Base(name) == "SKILL.md" {
			install = append(install, "./"+path.Dir(name))
		}
	}
	u.run(0, install...)
	return u
}

func TestManualSkillsAreNotOffered(t *testing.T) {
	t.Parallel()
	u := newLocalUser(t, map[string]string{
		"deploy/SKILL.md": "---\ndescription: Ships a release.\ndisable-model-invocation: true\n---\nPush the button.\n",
		"notes/SKILL.md":  "---\ndescription: Describes a release.\n---\n",
	})
	if got, _ := u.run(0, "prompt"); strings.Contains(got, "deploy") || !strings.Contains(got, "<name>notes") {
		t.Errorf("prompt: %s", got)
	}
	s := startMCP(t, u, nil)
	s.call("list_skills", `{}`, `^local/notes: [^\n]*\n$`)
	s.call("search_skills", `{"query":"release"}`, `^local/notes: [^\n]*\n$`)
	s.call("load_skill", `{"name":"deploy"}`, `Push the button`)
}

func TestMCPPages(t *testing.T) {
	t.Parallel()
	const n = 201
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("s%03d/SKILL.md", i)] = "---\ndescription: Counts.\n---\n"
	}
	s := startMCP(t, newLocalUser(t, files), nil)
	s.call("list_skills", `{}`, `^local/s000: .*s099: Counts.\nPage 1 of 3`)
	s.call("list_skills", `{"page":2}`, `^local/s100: .*s199: Counts.\nPage 2 of 3`)
	s.call("list_skills", `{"page":3}`, `^local/s200: Counts.\n$`)
	s.call("list_skills", `{"page":4}`, `FAILED.*the last is 3`)
	var resources, entries []string
	for resource, err := range s.Resources(t.Context(), nil) {
		check(t, err)
		resources = append(resources, resource.URI)
	}
	pages := 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		page, err := s.skills("list", skillsParams{Cursor: cursor})
		check(t, err)
		for _, entry := range page.Skills {
			entries = append(entries, entry.URI)
		}
		cursor = page.NextCursor
	}
	if pages != 3 || len(entries) != n || !slices.Equal(entries, resources) {
		t.Errorf("%d pages of entries %q, and resources %q", pages, entries, resources)
	}
	if _, err := s.skills("list", skillsParams{Cursor: "2"}); err == nil {
		t.Error("a made-up cursor was taken")
	}
}

func TestMCPRunsInTheSandbox(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	const doc, copyInput = "---\ndescription: Copies a file.\n---\n", `[run]
command = ["sh", "-c", 'cd "$SKILLPKG_PROJECT" && cat "$(cut -d\" -f4)" > out/copy && cat out/copy']
`
	u := newLocalUser(t, map[string]string{"reports/q1": `{"sum":1}`, "secret": `{"pin":1}`,
		"copy/SKILL.md": doc, "copy/skill.toml": copyInput + "[permissions]\nread = ['reports']\nwrite = ['out']\n",
		"grab/SKILL.md": doc, "grab/skill.toml": copyInput + "[permissions]\nwrite = ['copy']\n"})
	s := startMCP(t, u, nil)
	s.call("run_copy", `{"file":"reports/q1"}`, `^{"sum":1}`)
	if !present(filepath.Join(u.project, "out", "copy")) {
		t.Error("the declared write did not reach the project")
	}
	s.call("run_copy", `{"file":"secret"}`, `FAILED.*"code":"failed".*No such file`)
	s.call("run_grab", `{}`, `FAILED.*"code":"not_allowed"`)
	s.task(`{"name":"copy","arguments":{"file":"secret"}}`, `"state":"failed".*No such file`)
}

func TestMCPNoticesInstallsAndRevocations(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, "text", "finance")
	u := newUser(t, registry.URL)
	changed := make(chan bool, 100)
	s := startMCP(t, u, &mcp.ClientOptions{ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { changed <- true }})
	name, _, _ := strings.Cut(victimSpec, "@")
	s.call("search_registry", fmt.Sprintf(`{"query":%q}`, name), `^Strangers wrote.*"`+name+`@`)
	s.call("list_skills", `{}`, `No skills`)
	u.run(0, "install", victimSpec)
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Error("the install was not announced")
	}
	s.call("load_skill", fmt.Sprintf(`{"name":%q}`, name), `description:`)
	revokeVictim(t, registry)
	u.run(3, "verify")
	s.call("load_skill", fmt.Sprintf(`{"name":%q}`, name), `FAILED.*revoked`)
}

func TestMCPRuns(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cat")
	u := newAgentUser(t)
	startMCP(t, u, nil, "--no-sandbox").call("run_echo", `{}`, `FAILED.*unknown tool`)
	s := startMCP(t, u, nil, "--profile", "bot", "--no-sandbox")
	s.call("run_echo", `{"n":3}`, `^{"n":3}`)
	s.call("run_echo", `{"n":30}`, `FAILED.*"field":"n"`)
	s.call("run_pay", `{}`, `FAILED.*approv`)
	s.call("start_skill", `{"name":"idle"}`, `FAILED.*not_allowed`)
	s.call("start_skill", `{"name":"pay"}`, `FAILED.*lacks elicitation`)
	s.task(`{"name":"echo","arguments":{"n":4}}`, `"state":"succeeded".*"output":{"n":4}`)

	answers := make(chan *mcp.ElicitResult, 1)
	s = startMCP(t, u, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if !strings.Contains(req.Params.Message, `{"to":"me"}`) {
			t.Error(req.Params.Message)
		}
		return <-answers, nil
	}}, "--profile", "bot", "--no-sandbox")
	for yes, want := range map[bool]string{true: `^{"to":"me"}`, false: `FAILED.*approv`} {
		answers <- &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": yes}}
		s.call("run_pay", `{"to":"me"}`, want)
	}
}

func TestMCPWithTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	peers := os.Getenv("SKILLPKG_PEERS")
	if peers == "" || !present(filepath.Join(peers, "node_modules", "@modelcontextprotocol", "sdk")) {
		testenv.Missing(t, "the MCP SDK in SKILLPKG_PEERS (see `make peers`)")
	}
	node := filepath.Join(peers, "node", "bin", "node")
	if !present(node) {
		node = testenv.Tool(t, "node")
	}
	u := newAgentUser(t)
	cmd := exec.CommandContext(t.Context(), node, "testdata/mcp-client.mjs", peers,
		filepath.Join(binaries(t), "skillpkg"), "mcp", "--project", u.project, "--profile", "bot", "--no-sandbox")
	cmd.Env = u.env
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "done\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestMCPSendsLargeAnswersWhole(t *testing.T) {
	t.Parallel()
	u := newcomer(t)
	page, picture := strings.Repeat("A \"line\" of 文😀.\r\n", 60000), strings.Repeat("\x00\xff\x01", 300001)
	output := "{\n" + strings.Repeat(" ", 200000) + `"sum": 12345678901234567890` + "\n}"
	for path, content := range map[string]string{"SKILL.md": "---\nname: big\ndescription: Is large.\n---\n", "page.md": page, "picture.bin": picture,
		"latin.txt": page + "\xe9", "out.json": output, "huge.bin": strings.Repeat("\x00\xff", 4<<20), "skill.toml": "[run]\ncommand = [\"cat\", \"out.json\"]\n"} {
		put(t, filepath.Join(u.project, "big", path), content)
	}
	put(t, filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n[profiles.default]\nrun = [\"*\"]\n")
	u.run(0, "install", "./big")
	s := startMCP(t, u, nil, "--no-sandbox")
	for path, want := range map[string]mcp.ResourceContents{"page.md": {Text: page}, "picture.bin": {Blob: []byte(picture)}, "latin.txt": {Blob: []byte(page + "\xe9")}} {
		read, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://local/big/" + path})
		check(t, err)
		if got := read.Contents[0]; got.Text != want.Text || !bytes.Equal(got.Blob, want.Blob) {
			t.Errorf("%s came as %d bytes of text and %d of binary", path, len(got.Text), len(got.Blob))
		}
	}
	// Sent, it would end the connection.
	if _, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "skill://local/big/huge.bin"}); err == nil || !strings.Contains(err.Error(), "huge.bin: over the limit of 9 MiB") {
		t.Error(err)
	}
	part, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_skill_file", Arguments: json.RawMessage(`{"name":"big","path":"picture.bin"}`)})
	check(t, err)
	if got := part.Content[0].(*mcp.EmbeddedResource).Resource.Blob; string(got) != picture {
		t.Errorf("read_skill_file gave %d bytes", len(got))
	}
	ran, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_big"})
	check(t, err)
	if text := ran.Content[0].(*mcp.TextContent).Text; text != output || !strings.HasPrefix(jsonOf(t)(ran.StructuredContent, nil), `{"sum":12345678901234567`) {
		t.Errorf("the run gave %d bytes of text, and %.100v", len(text), ran.StructuredContent)
	}
}

func TestMCPPagesSkillsWithManyFilesSooner(t *testing.T) {
	t.Parallel()
	u := &user{t: t, project: t.TempDir(), env: rig.Env(t.TempDir())}
	for _, name := range []string{"a", "b", "c"} {
		put(t, filepath.Join(u.project, "kit", name, "SKILL.md"), "---\ndescription: Has many files.\n---\n")
		for i := range 600 { // each is about 700 bytes of an entry
			put(t, filepath.Join(u.project, "kit", name, fmt.Sprint(strings.Repeat("文", 64), i)), "")
		}
	}
	put(t, filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n")
	u.run(0, "install", "./kit", "--all")
	s := startMCP(t, u, nil)
	first, err := s.skills("list", skillsParams{})
	check(t, err)
	second, err := s.skills("list", skillsParams{Cursor: first.NextCursor})
	check(t, err)
	if len(first.Skills) != 2 || len(second.Skills) != 1 || second.Skills[0].URI != "skill://local/c/SKILL.md" || second.NextCursor != "" {
		t.Errorf("the pages are %v and %v", first.Skills, second.Skills)
	}
}
