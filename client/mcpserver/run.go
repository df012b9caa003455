package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// runTool runs the skill in a folder. The runner checks the input, so that errors read as on the command line.
func (s *server) runTool(ctx context.Context, req *mcp.CallToolRequest, folder string) *mcp.CallToolResult {
	it, err := s.named(ctx, folder)
	if err != nil {
		return runFailure(client.RunError(err), "")
	}
	opts, instead := s.prepare(req, it, req.Params.Arguments)
	if instead != nil {
		return instead
	}
	r := s.Project.Run(ctx, it.Installed, opts)
	if r.Err != nil {
		return runFailure(r.Err, r.Stderr)
	}
	output := bytes.TrimSpace(r.Output)
	if it.wrapsOutput {
		output = fmt.Appendf(nil, `{"output":%s}`, output)
	}
	if bytes.HasPrefix(output, []byte("{")) {
		return s.out.structured(output)
	}
	return answer(string(output))
}

// prepare turns a tool's arguments into a run, or into a result to send instead: a question or an error.
func (s *server) prepare(req *mcp.CallToolRequest, it item, arguments json.RawMessage) (opts client.RunOptions, instead *mcp.CallToolResult) {
	if string(arguments) == "null" {
		arguments = nil
	}
	opts = client.RunOptions{Profile: s.Profile, Input: arguments, NoSandbox: s.NoSandbox, LogArguments: s.LogArguments, Warn: s.Warn}
	if it.wrapsInput {
		var wrapper map[string]json.RawMessage
		if json.Unmarshal(arguments, &wrapper) != nil || wrapper["input"] == nil {
			return opts, runFailure(&runner.Error{Code: runner.InvalidInput, Field: "input", Message: it.Name + `: the arguments lack "input"`}, "")
		}
		opts.Input = wrapper["input"]
	}
	if !it.permissions.Approval || !it.MayRun || !canAsk(req) {
		return opts, nil
	}
	// A trial admission yields the question, and spares the person one about bad input.
	shown := ""
	trial := runner.Call{Name: it.Name, Version: it.Version.String(), Dir: it.Dir, Project: s.Project.Root, Input: opts.Input, NoSandbox: s.NoSandbox,
		Approve: func(summary string) bool { shown = summary; return false }}
	var err error
	if trial.Config, trial.Schema, err = it.Runnable(); err != nil {
		return opts, runFailure(client.RunError(err), "")
	}
	if runner.Admit(trial); shown == "" {
		return opts, nil // the run fails in the same way, and logs it
	}
	yes, ask := s.approvals.decide(req, it, shown)
	opts.Approve = func(summary string) bool { return yes && summary == shown }
	return opts, ask
}

func runFailure(err *runner.Error, stderr string) *mcp.CallToolResult {
	err.Message = strings.Replace(err.Message, "there is no terminal to ask on", "this MCP client cannot ask (it lacks elicitation)", 1)
	result := jsonAnswer(struct {
		Err    *runner.Error `json:"error"`
		Stderr string        `json:"stderr,omitempty"`
	}{err, stderr})
	result.IsError = true
	return result
}

func jsonAnswer(v any) *mcp.CallToolResult {
	data, err := json.Marshal(v)
	if err != nil {
		return failure(err)
	}
	return answer(string(data))
}

type taskID struct {
	ID string `json:"id"`
}

// offerTasks adds the tools for detached runs while there is something to run, since each tool costs context.
func (s *server) offerTasks(wanted bool) {
	if s.offersTasks == wanted {
		return
	}
	if s.offersTasks = wanted; !wanted {
		s.sdk.RemoveTools("start_skill", "get_task")
		return
	}
	s.sdk.AddTool(&mcp.Tool{Name: "start_skill", Description: "Start a long run of a skill that has a run_ tool, and get a task id for get_task.",
		InputSchema: json.RawMessage(`{"type":"object","required":["name"],"additionalProperties":false,"properties":{
			"name":{"type":"string","description":"The skill's name, as listed"},
			"arguments":{"type":"object","description":"As for the skill's own tool"}}}`)},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return s.start(ctx, req), nil
		})
	addTool(s, readOnly("get_task", "Get a task's state (pending, running, succeeded or failed) and, at its end, the output or error."),
		`{"type":"object","required":["id"],"properties":{"id":{"type":"string","description":"From start_skill"}}}`, s.getTask)
}

func (s *server) start(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	// Decoded here, since the SDK would round the input's large numbers.
	var in struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	decoder := json.NewDecoder(bytes.NewReader(req.Params.Arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return failure(fmt.Errorf(`start_skill takes "name" and "arguments": %w`, err))
	}
	it, err := s.named(ctx, in.Name)
	if err != nil {
		return failure(err)
	}
	opts, instead := s.prepare(req, it, in.Arguments)
	if instead != nil {
		return instead
	}
	t, refusal := s.Project.Detach(it.Installed, opts)
	if refusal != nil {
		return runFailure(refusal, "")
	}
	return jsonAnswer(t)
}

// getTask shows a profile only its own tasks, of skills that it still sees.
func (s *server) getTask(ctx context.Context, in taskID) (*mcp.CallToolResult, error) {
	t, err := s.Project.Tasks().Get(in.ID)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	} else if err == nil && t.Profile == s.Profile {
		if _, err := s.named(ctx, t.Skill); err == nil {
			return jsonAnswer(t), nil
		}
	}
	return nil, fault.NotFound.New("there is no task %.40q", in.ID)
}
