package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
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
	u := &user{t: t, home: t.TempDir(), project: t.TempDir()}
	u.env = rig.Env(u.home)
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

func startMCP(t testing.TB, u *user, opts *mcp.ClientOptions, args ...string) agentSession {
	cmd := exec.Command(filepath.Join(binaries(t), "skillpkg"), append([]string{"mcp", "--project", u.project}, args...)...)
	cmd.Env = u.env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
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
	s.call("load_skill", `{"name":"echo"}`, `Body of echo`)

	log, err := os.ReadFile(filepath.Join(u.project, ".skillpkg", "usage.jsonl"))
	check(t, err)
	if strings.Count(string(log), `"kind":"load","profile":"bot","skill":"oak/echo"`) != 2 || strings.Count(string(log), `"kind":"list"`) != 4 {
		t.Error(string(log))
	}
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
	var started struct{ ID string }
	check(t, json.Unmarshal([]byte(s.call("start_skill", `{"name":"echo","arguments":{"n":4}}`, `"id"`)), &started))
	id := fmt.Sprintf(`{"id":%q}`, started.ID)
	for !t.Failed() && !strings.Contains(s.call("get_task", id, `"state":"(pending|running|succeeded)"`), "succeeded") {
		time.Sleep(20 * time.Millisecond)
	}
	s.call("get_task", id, `"output":{"n":4}`)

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

// BenchmarkMCP times each call through the real binary. One skill in ten is runnable.
func BenchmarkMCP(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			u := &user{project: b.TempDir(), env: rig.Env(b.TempDir())}
			kit := filepath.Join(b.TempDir(), "oak", "kit")
			write := func(path, content string) {
				check(b, os.MkdirAll(filepath.Dir(path), 0o755))
				check(b, os.WriteFile(path, []byte(content), 0o600))
			}
			for i := range n {
				write(fmt.Sprintf("%s/s%d/SKILL.md", kit, i), fmt.Sprintf("---\nname: s%d\ndescription: %s\n---\n%s", i,
					strings.Repeat("Sums up a ledger by month. ", 10), strings.Repeat("A step to follow.\n", 400)))
				if write(fmt.Sprintf("%s/s%d/notes.md", kit, i), "Notes."); i%10 == 0 {
					write(fmt.Sprintf("%s/s%d/skill.toml", kit, i), "[run]\ncommand = [\"cat\"]\n")
				}
			}
			for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Add skills"}, {"tag", "v1.0.0"}} {
				_, err := rig.Git(kit, time.Now(), args...)
				check(b, err)
			}
			write(filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n[profiles.default]\nrun = [\"*\"]\n")
			install := exec.Command(filepath.Join(binaries(b), "skillpkg"), "install", rig.FileURL(kit), "--all", "--allow-unsigned")
			install.Dir, install.Env = u.project, u.env
			check(b, install.Run())
			s := startMCP(b, u, nil, "--no-sandbox")
			for _, c := range [][2]string{{"list_skills", `{}`}, {"search_skills", `{"query":"monthly ledger"}`}, {"load_skill", `{"name":"s7"}`},
				{"read_skill_file", `{"name":"s7","path":"notes.md"}`}, {"run_s0", `{}`}} {
				b.Run(c[0], func(b *testing.B) {
					for b.Loop() {
						agentSession{s.ClientSession, b, s.pid}.call(c[0], c[1], "")
					}
					status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)) // only Linux has it
					if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
						kib, _ := strconv.Atoi(string(peak[1]))
						b.ReportMetric(float64(kib)/1024, "peak-MiB")
					}
				})
			}
		})
	}
}
