package mcpserver

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// approvals are the questions that are out. The client repeats a call with its
// answer, and a yes counts once, for the very run that was shown.
type approvals struct {
	mu   sync.Mutex
	open map[string]question
}

type question struct {
	about [sha256.Size]byte
	asked time.Time
}

const (
	approvalKey  = "approval"
	answerWithin = time.Hour
)

// canAsk reports whether the client can put a form in front of a person.
func canAsk(req *mcp.CallToolRequest) bool {
	c := req.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// decide returns the person's answer or, if the request has none, a result that asks for it.
func (a *approvals) decide(req *mcp.CallToolRequest, it item, message string) (yes bool, ask *mcp.CallToolResult) {
	about := sha256.Sum256(fmt.Append(nil, it.stamp, it.Content, req.Params.Name, []byte(req.Params.Arguments), message))
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.open, func(_ string, q question) bool { return time.Since(q.asked) > answerWithin })
	q, known := a.open[req.Params.RequestState]
	delete(a.open, req.Params.RequestState)
	if reply, ok := req.Params.InputResponses[approvalKey].(*mcp.ElicitResult); ok && known && q.about == about {
		return reply.Action == "accept" && reply.Content["approve"] == true, nil
	}
	if a.open == nil {
		a.open = map[string]question{}
	}
	id := rand.Text()
	a.open[id] = question{about, time.Now()}
	// A field that must be filled in, since some hosts accept an empty form without showing it.
	form := json.RawMessage(`{"type":"object","properties":{"approve":{"type":"boolean","title":"Run it"}},"required":["approve"]}`)
	return false, &mcp.CallToolResult{RequestState: id,
		InputRequests: mcp.InputRequestMap{approvalKey: &mcp.ElicitParams{Message: message, RequestedSchema: form}}}
}
