package e2e

import (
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

	"github.com/skillpkg/skillpkg/internal/rig"
)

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
			write(kit+"/s1/page.md", strings.Repeat("A \"step\" to take.\n", 9<<20/22))
			write(kit+"/s1/picture.bin", strings.Repeat("\x00\xff", 27<<17-1))
			write(kit+"/s1/rows.json", `{"rows":[`+strings.Repeat(`{"month":"2026-01","sum":12.5},`, 4<<20/31-1)+`{}]}`)
			write(kit+"/s1/skill.toml", "[run]\ncommand = [\"cat\", \"rows.json\"]\n")
			for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Add skills"}, {"tag", "v1.0.0"}} {
				_, err := rig.Git(kit, time.Now(), args...)
				check(b, err)
			}
			write(filepath.Join(u.project, "skillpkg.toml"), "agents = [\"claude-code\"]\n[profiles.default]\nrun = [\"*\"]\n")
			install := exec.Command(filepath.Join(binaries(b), "skillpkg"), "install", rig.FileURL(kit), "--all", "--allow-unsigned")
			install.Dir, install.Env = u.project, u.env
			check(b, install.Run())
			s := startMCP(b, u, nil, "--no-sandbox")
			measure := func(name string, ask func(agentSession)) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						ask(agentSession{s.ClientSession, b, s.pid})
					}
					status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid)) // only Linux has it
					if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
						kib, _ := strconv.Atoi(string(peak[1]))
						b.ReportMetric(float64(kib)/1024, "peak-MiB")
					}
				})
			}
			for _, c := range [][2]string{{"list_skills", `{}`}, {"search_skills", `{"query":"monthly ledger"}`}, {"load_skill", `{"name":"s7"}`},
				{"read_skill_file", `{"name":"s7","path":"notes.md"}`}, {"run_s0", `{}`}} {
				measure(c[0], func(s agentSession) { s.call(c[0], c[1], "") })
			}
			for _, path := range []string{"page.md", "picture.bin"} {
				measure("largest_"+path, func(s agentSession) {
					_, err := s.ReadResource(s.t.Context(), &mcp.ReadResourceParams{URI: "skill://oak/s1/" + path})
					check(s.t, err)
				})
			}
			measure("largest_output", func(s agentSession) { s.call("run_s1", `{}`, `^{"rows"`) })
		})
	}
}
