// Package mcpserver hands a project's verified skills to an agent over the
// Model Context Protocol. It never installs or changes a skill.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/buildinfo"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Options says what to serve, and to whom.
type Options struct {
	Project      *client.Project
	Profile      string // empty means client.AgentProfile
	NoSandbox    bool
	LogArguments bool
	// Warn is told, from any goroutine, what the person should know.
	Warn func(error)
}

type server struct {
	Options
	sdk       *mcp.Server
	out       *outlet
	approvals approvals

	latest atomic.Pointer[view]

	mu          sync.Mutex // held for a whole refresh
	warned      map[string]bool
	offersTasks bool
}

const instructions = `Skills are instructions for particular jobs. Before a task, call search_skills or list_skills. ` +
	`If a skill fits, call load_skill and follow it, and fetch the files that it names with read_skill_file.`

// watchEvery is how often an idle server looks for changes to announce.
const watchEvery = 5 * time.Second

// Serve answers one client, a message a line, until in or ctx ends.
func Serve(ctx context.Context, in io.ReadCloser, out io.Writer, opts Options) error {
	if opts.Profile == "" {
		opts.Profile = client.AgentProfile
	}
	s := &server{Options: opts, out: newOutlet(out)}
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: "skillpkg", Version: buildinfo.Version()}, &mcp.ServerOptions{
		Instructions: instructions,
		PageSize:     200,
		Capabilities: &mcp.ServerCapabilities{
			Tools:      &mcp.ToolCapabilities{ListChanged: true},
			Resources:  &mcp.ResourceCapabilities{ListChanged: true},
			Extensions: map[string]any{extension: struct{}{}},
		},
	})
	s.addBrowsingTools()
	if err := s.addResources(); err != nil {
		return err
	}
	s.sdk.AddReceivingMiddleware(s.keepInStep)
	if _, err := s.refresh(ctx); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	defer watcher.Wait()
	defer stop()
	return s.sdk.Run(ctx, &mcp.IOTransport{Reader: in, Writer: s.out})
}

func (s *server) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
			_, _ = s.refresh(ctx) // the next request meets the same error
		}
	}
}

// askedKey holds the time at which a request came.
type askedKey struct{}

// keepInStep is for what the SDK answers from its own tables: the listings, and
// which tools there are. The handlers verify what they serve by themselves.
func (s *server) keepInStep(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		ctx = context.WithValue(ctx, askedKey{}, time.Now())
		var v *view
		var err error
		if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
			if v, err = s.current(ctx); err == nil && v.lacksTool(call.Params.Name) {
				_, err = s.refresh(ctx) // its skill may have been mended
			}
		} else if method == "tools/list" || method == "resources/list" {
			v, err = s.refresh(ctx)
		}
		if err != nil {
			return nil, err
		}
		result, err := next(ctx, method, req)
		if err == nil {
			s.recordSDKListing(ctx, v, result)
			if called, ok := result.(*mcp.CallToolResult); ok {
				result = s.out.lighten(called)
			}
		}
		return result, err
	}
}

// addTool adds a tool whose arguments the SDK checks against the schema.
func addTool[In any](s *server, tool *mcp.Tool, schema string, handle func(context.Context, In) (*mcp.CallToolResult, error)) {
	tool.InputSchema = json.RawMessage(schema)
	mcp.AddTool(s.sdk, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		result, err := handle(ctx, in)
		if err != nil {
			return failure(err), nil, nil
		}
		return result, nil, nil
	})
}

func answer(texts ...string) *mcp.CallToolResult {
	result := new(mcp.CallToolResult)
	for _, text := range texts {
		result.Content = append(result.Content, &mcp.TextContent{Text: text})
	}
	return result
}

// failure is an error that the model gets to read.
func failure(err error) *mcp.CallToolResult {
	lines := append([]string{"error: " + err.Error()}, fault.Details(err)...)
	for _, hint := range fault.Hints(err) {
		lines = append(lines, "hint: "+hint)
	}
	result := answer(strings.Join(lines, "\n"))
	result.IsError = true
	return result
}
