package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (t *tour) agent(user *trial) error {
	cmd := exec.CommandContext(t.ctx, t.skillpkg(), "mcp")
	cmd.Dir, cmd.Env = user.project, user.env
	start := time.Now()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(t.ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	server := process(cmd.Process.Pid)
	_, err = session.ListTools(t.ctx, nil)
	t.note("mcp, until tools/list", cost{time.Since(start), server.cpu(), server.mib("VmHWM")}, err)
	t.serve("MCP resources/list", server, func() error {
		_, err := session.ListResources(t.ctx, nil)
		return err
	})
	t.serve("MCP resources/read", server, func() error {
		_, err := session.ReadResource(t.ctx, &mcp.ReadResourceParams{URI: "skill://" + first + "/SKILL.md"})
		return err
	})
	for _, c := range [][2]string{
		{"list_skills", `{}`}, {"search_skills", `{"query":"monthly ledger"}`}, {"search_registry", `{"query":"monthly ledger"}`},
		{"load_skill", `{"name":"s0"}`}, {"read_skill_file", `{"name":"s0","path":"SKILL.md"}`},
	} {
		t.serve("MCP "+c[0], server, func() error {
			result, err := session.CallTool(t.ctx, &mcp.CallToolParams{Name: c[0], Arguments: json.RawMessage(c[1])})
			if err == nil && result.IsError {
				text, _ := json.Marshal(result.Content) // it came as JSON
				err = errors.New(string(text))
			}
			return err
		})
	}
	return session.Close()
}
