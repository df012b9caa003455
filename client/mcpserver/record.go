package mcpserver

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// recordSDKListing logs the listings that the SDK answers by itself.
func (s *server) recordSDKListing(ctx context.Context, v *view, result mcp.Result) {
	listed := map[string]bool{}
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		for _, tool := range r.Tools {
			listed[tool.Name] = true
		}
	case *mcp.ListResourcesResult:
		for _, resource := range r.Resources {
			listed[resource.URI] = true
		}
	default:
		return
	}
	var offered []item
	for _, it := range v.items {
		if listed[it.docURI()] || it.tool != nil && listed[it.tool.Name] {
			offered = append(offered, it)
		}
	}
	s.recordListing(ctx, offered)
}

func (s *server) record(ctx context.Context, e usage.Event) {
	e.Profile, e.Outcome, e.Duration = s.Profile, usage.OK, time.Since(ctx.Value(askedKey{}).(time.Time))
	if err := s.Project.Record(e); err != nil {
		s.Warn(err)
	}
}

func (s *server) recordListing(ctx context.Context, offered []item) {
	if len(offered) == 0 {
		return
	}
	e := usage.Event{Kind: usage.List}
	for _, it := range offered {
		e.Offered, e.Tokens = append(e.Offered, it.String()), e.Tokens+skill.Tokens(it.line())
	}
	s.record(ctx, e)
}

// recordRead logs a file that went to the agent. Only the start of SKILL.md counts as a load.
func (s *server) recordRead(ctx context.Context, it item, path string, offset, tokens int) {
	kind := usage.Read
	if path == skill.DocFile && offset == 0 {
		kind = usage.Load
	}
	s.record(ctx, usage.Event{Kind: kind, Skill: it.Name, Version: it.Version.String(), Tokens: tokens})
}
