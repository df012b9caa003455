package mcpserver

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// An outlet is where the SDK writes its messages. The SDK copies an answer
// about eight times as it encodes it, so a large value goes through it as a
// short stand-in, and the outlet writes the value in that one's place.
type outlet struct {
	to   *bufio.Writer
	mark string // starts each stand-in; random, so that no skill's text holds it

	mu      sync.Mutex
	made    int
	waiting map[string]filling
}

const (
	// largeBytes is the most that a value may have and still go through the SDK.
	largeBytes = 128 << 10
	// answerBytes limits an answer as it is sent. The official TypeScript client
	// drops the connection at a message of 10 MiB, and the Go one at 16.
	answerBytes = 9 << 20
	// A stand-in is also valid base64, for the SDK's binary fields.
	markLength, serialLength = 24, 16
)

func newOutlet(to io.Writer) *outlet {
	return &outlet{to: bufio.NewWriterSize(to, 64<<10), mark: rand.Text()[:markLength], waiting: map[string]filling{}}
}

// standIn returns a string that must go into one message, once.
func (o *outlet) standIn(fill filling) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.made++
	name := fmt.Sprintf("%s%0*x", o.mark, serialLength, o.made)
	o.waiting[name] = fill
	return name
}

// binaryStandIn is standIn for a field that the SDK encodes in base64.
func (o *outlet) binaryStandIn(fill filling) []byte {
	data, _ := base64.StdEncoding.DecodeString(o.standIn(fill)) // valid by its letters and length
	return data
}

// Write takes one whole message. The SDK calls it from one goroutine at a time.
func (o *outlet) Write(message []byte) (int, error) {
	for rest := message; ; {
		at := bytes.Index(rest, []byte(`"`+o.mark))
		if at < 0 {
			_, _ = o.to.Write(rest) // Flush reports it
			return len(message), o.to.Flush()
		}
		_, _ = o.to.Write(rest[:at])
		name, after, _ := bytes.Cut(rest[at+1:], []byte(`"`))
		o.mu.Lock()
		fill := o.waiting[string(name)]
		delete(o.waiting, string(name))
		o.mu.Unlock()
		if fill == nil {
			return 0, errors.New("a message holds a stand-in for nothing")
		} else if err := fill(o.to); err != nil {
			return 0, err
		}
		rest = after
	}
}

// Close leaves the underlying writer open, as it belongs to the caller of Serve.
func (o *outlet) Close() error { return nil }

// lighten puts stand-ins for the large parts of a tool's result, or gives an error in its place if it is too long to send.
func (o *outlet) lighten(result *mcp.CallToolResult) *mcp.CallToolResult {
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			if len(c.Text) <= largeBytes {
				continue
			} else if asString(strings.NewReader(c.Text)).length() > answerBytes {
				return failure(fault.TooLarge.New("the answer is over the limit of %d MiB for an MCP message", answerBytes>>20))
			}
			c.Text = o.standIn(asString(strings.NewReader(c.Text)))
		case *mcp.ImageContent:
			c.Data = o.binaryStandIn(asBase64(bytes.NewReader(c.Data)))
		case *mcp.EmbeddedResource:
			c.Resource.Blob = o.binaryStandIn(asBase64(bytes.NewReader(c.Resource.Blob)))
		}
	}
	return result
}

// structured is the result for a JSON object, which MCP wants as text too.
func (o *outlet) structured(object []byte) *mcp.CallToolResult {
	text := "The output is too long to send twice, so it is only in structuredContent."
	if int64(len(object))+asString(bytes.NewReader(object)).length() <= answerBytes {
		text = o.standIn(asString(bytes.NewReader(object)))
	}
	result := answer(text)
	result.StructuredContent = o.standIn(asLine(object))
	return result
}
