package runner

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCall makes a project in a home folder, and a skill that runs script with $P as the project.
func newCall(t *testing.T, script string, p skill.Permissions) Call {
	testenv.Tool(t, "bwrap")
	home := t.TempDir()
	t.Setenv("HOME", home)
	root := filepath.Join(home, "project")
	for _, name := range []string{"../secret", "secret", "reports/q1", ".git/config", ".skillpkg/log", "out/kit/.git/config", ".claude/skills/s/SKILL.md", ".claude/skills/s/__pycache__/a.pyc", ".claude/skills/s/json.pyc"} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(root, name), []byte("1"), 0o644))
	}
	for link, target := range map[string]string{"up": "..", "git": ".git", "latest": "reports", "reports/leak": "../secret", ".cursor": "editor", "dangling": "../new"} {
		check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	run := &skill.Run{Command: []string{"bash", "-c", "P=$SKILLPKG_PROJECT; " + script}}
	return Call{Name: "t/s", Dir: filepath.Join(root, ".claude/skills/s"), Project: root, Config: &skill.Config{Run: run, Permissions: p}}
}

func code(r Result) string {
	if r.Err == nil {
		return "ok"
	}
	return r.Err.Code
}

func TestOnlyWhatIsDeclaredWorks(t *testing.T) {
	t.Setenv("TOKEN", "1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	dial := fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	type may = skill.Permissions
	read := func(name string) may { return may{Read: []string{name}} }
	write := func(name string) may { return may{Write: []string{name}} }
	for _, c := range []struct {
		script string
		may    may
		want   string
	}{
		{"cat SKILL.md >/tmp/x", may{}, "ok"},
		{"touch /dev/shm/x", may{}, "ok"},
		{"touch /dev/x", may{}, Failed},
		{"touch x", may{}, Failed},
		{"cat __pycache__/a.pyc || cat json.pyc", may{}, Failed},
		{"touch $P/x", may{}, Failed},
		{"cat $P/../secret", read("."), Failed},
		{"cat $P/.skillpkg/log", read("."), Failed},
		{"cat $P/secret", read("."), "ok"},
		{"cat $P/secret || cat $P/reports/leak", read("reports"), Failed},
		{"cat $P/reports/q1", read("reports"), "ok"},
		{"cat $P/latest/q1", read("latest"), "ok"},
		{"touch $P/reports/x", read("reports"), Failed},
		{"touch $P/new/deep/x", write("new/deep"), "ok"},
		{"echo 1 >$P/sum.csv", write("sum.csv"), "ok"},
		{"echo 1 >$P/out/kit/.git/config", write("out"), Failed},
		{"printenv TOKEN", may{}, Failed},
		{"printenv TOKEN", may{Env: []string{"TOKEN"}}, "ok"},
		{dial, may{}, Failed},
		{dial, may{Network: true}, "ok"},
		{":", read("up/secret"), NotAllowed},
		{":", write("dangling"), NotAllowed},
		{":", write("."), NotAllowed},
		{":", write("git/hooks"), NotAllowed},
		{":", write("editor"), NotAllowed},
		{":", write("Skillpkg.lock"), NotAllowed},
		{":", write("data/skills/new"), NotAllowed},
	} {
		if r := Run(t.Context(), newCall(t, "{ "+c.script+"; } >/dev/null && cat", c.may)); code(r) != c.want {
			t.Errorf("%s with %+v: got %s (%v), want %s", c.script, c.may, code(r), r.Err, c.want)
		}
	}
}

func TestScratchSpaceIsLimited(t *testing.T) {
	c := newCall(t, `echo [$(($(stat -f -c '%b*%S' /tmp))),$(($(stat -f -c '%b*%S' /dev/shm)))]`, skill.Permissions{})
	if help, _ := exec.Command("bwrap", "--help").Output(); !bytes.Contains(help, []byte("--size")) {
		t.Skip("this bubblewrap cannot size a tmpfs")
	}
	if r := Run(t.Context(), c); string(r.Output) != "[1073741824,1073741824]" {
		t.Errorf("got %s (%v)", r.Output, r.Err)
	}
}

func TestUnrulyScriptsLeaveNoProcess(t *testing.T) {
	mark := fmt.Sprintf("600.%d", os.Getpid())
	for script, want := range map[string]string{
		"$CHILD & wait":                      TimedOut,
		"$CHILD & echo {}":                   "ok",
		"$CHILD & yes":                       TooMuchOutput,
		"$CHILD & echo {":                    InvalidOutput,
		"head -c 999999 /dev/zero >&2; (())": Failed,
	} {
		// Without a sandbox, a child that starts its own session gets away.
		for child, noSandbox := range map[string]bool{"setsid sleep " + mark: false, "sleep " + mark: true} {
			c := newCall(t, strings.ReplaceAll(script, "$CHILD", child), skill.Permissions{})
			if c.NoSandbox = noSandbox; want == TimedOut {
				c.Config.Run.Timeout = "300ms"
			}
			if r := Run(t.Context(), c); code(r) != want || len(r.Stderr) > keptStderr {
				t.Errorf("%s: got %s (%v) and %d bytes of stderr, want %s", script, code(r), r.Err, len(r.Stderr), want)
			}
			for deadline := time.Now().Add(5 * time.Second); isRunning(mark); time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("%s left %s running", script, child)
				}
			}
		}
	}
}

func isRunning(mark string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(mark)) {
			return true
		}
	}
	return false
}

func TestRetries(t *testing.T) {
	c := newCall(t, "[ -e $P/out/tried ] && cat && exit; touch $P/out/tried; exit 75", skill.Permissions{Write: []string{"out"}})
	c.Config.Run.Retries = 2
	if r := Run(t.Context(), c); r.Err != nil || r.Attempts != 2 {
		t.Errorf("got %+v, want success at the second attempt", r)
	}
	c.Config.Run = &skill.Run{Command: []string{"sh", "-c", "exit 75"}, Retries: 1}
	if r := Run(t.Context(), c); code(r) != Temporary || !r.Err.Retryable || r.Attempts != 2 {
		t.Errorf("got %+v, want a retryable failure after two attempts", r)
	}
}

func TestApprovalSchemaAndMissingSandbox(t *testing.T) {
	c := newCall(t, "cat", skill.Permissions{Approval: true})
	var err error
	c.Schema, err = schema.Parse([]byte(`{"input": {"required": ["a"]}, "output": {"required": ["b"]}}`))
	check(t, err)
	expect := func(input, want, field string) {
		t.Helper()
		c.Input = []byte(input)
		if r := Run(t.Context(), c); code(r) != want || r.Err != nil && r.Err.Field != field {
			t.Errorf("%s: got %s (%v), want %s", input, code(r), r.Err, want)
		}
	}
	expect(``, InvalidInput, "a")
	expect(`{"a": 1}`, NotApproved, "")
	c.Approve = func(summary string) bool { return strings.Contains(summary, `"a":1`) }
	expect(`{"a": 2}`, NotApproved, "")
	expect(`{"a": 1}`, InvalidOutput, "b")
	expect(`{"a": 1, "b": 1}`, "ok", "")
	t.Setenv("PATH", t.TempDir())
	expect(`{"a": 1}`, NoSandbox, "")
}
