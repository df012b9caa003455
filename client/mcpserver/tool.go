package mcpserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/schema"
)

func (c *card) makeTool(installed *client.Installed, declared *schema.Schema) {
	p := c.permissions
	writes := p.Network || len(p.Write) > 0
	tool := &mcp.Tool{Name: toolName(installed.Folder()), Title: installed.Name, Description: c.description, InputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: &writes, OpenWorldHint: &p.Network}}
	if declared != nil {
		if declared.Input != nil {
			tool.InputSchema, c.wrapsInput = asObject(declared.Input, "input")
		}
		if declared.Output != nil {
			tool.OutputSchema, c.wrapsOutput = asObject(declared.Output, "output")
		}
	}
	c.tool = tool
}

func (s *server) offer(it item, warn func(error)) {
	// The SDK panics at a schema that it dislikes, and one skill must not end the server.
	defer func() {
		if cause := recover(); cause != nil {
			warn(fmt.Errorf("%s is not offered as a tool: %v", it.Name, cause))
			it.tool = nil
		}
	}()
	tool, folder := *it.tool, it.Folder()
	if s.NoSandbox {
		tool.Annotations = nil // nothing holds the skill to its permissions
	}
	s.sdk.AddTool(&tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return s.runTool(ctx, req, folder), nil
	})
}

const toolPrefix = "run_"

// maxToolName leaves a host 16 of the 64 characters that models take, for a prefix of its own.
const maxToolName = 48

// toolName returns a name that every model accepts. Folder names are unique and
// in lower case, so none can pass for a name that ends in a hash.
func toolName(folder string) string {
	name := toolPrefix + folder
	plain := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return -1
	}, name)
	if plain == name && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(folder))
	return fmt.Sprintf("%s_X%x", strings.TrimRight(plain[:min(len(plain), maxToolName-14)], "_-"), sum[:6])
}

// asObject returns a schema that MCP takes: one of type object whose properties
// are objects too. Any other becomes the one property, key, of such a schema.
func asObject(schema json.RawMessage, key string) (_ json.RawMessage, wrapped bool) {
	var shape struct {
		Type       string                                `json:"type"`
		Properties map[string]map[string]json.RawMessage `json:"properties"`
	}
	if json.Unmarshal(schema, &shape) == nil && shape.Type == "object" {
		return schema, false
	}
	inner := map[string]json.RawMessage{}
	if string(schema) == "false" {
		inner["not"] = json.RawMessage("{}")
	} else if json.Unmarshal(schema, &inner) == nil && inner["$id"] == nil && bytes.Contains(schema, []byte(`"$ref"`)) {
		// With an id, "#" goes on meaning the inner schema.
		inner["$id"] = fmt.Appendf(nil, `"https://skill.invalid/%x"`, sha256.Sum256(schema))
	}
	data, _ := json.Marshal(inner) // it was just read as JSON
	return fmt.Appendf(nil, `{"type":"object","properties":{%[1]q:%[2]s},"required":[%[1]q]}`, key, data), true
}
