package mcpserver

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/client/runner"
)

func TestStandInsBecomeTheirValues(t *testing.T) {
	type message struct {
		Before, Text string
		Binary       []byte
		Value        json.RawMessage
	}
	rapid.Check(t, func(t *rapid.T) {
		// The drawn characters lie where the first stretch ends.
		text := strings.Repeat("a", 32<<10-rapid.IntRange(0, 8).Draw(t, "short")) + rapid.StringMatching(`(["\\\n\x00文😀é]){0,8}`).Draw(t, "seam")
		want := message{rapid.String().Draw(t, "before"), text, rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "binary"), []byte(`{"a":["\n",1]}`)}
		var sent bytes.Buffer
		o := newOutlet(&sent)
		light, _ := json.Marshal(message{want.Before, o.standIn(asString(strings.NewReader(text))), o.binaryStandIn(asBase64(bytes.NewReader(want.Binary))),
			[]byte(`"` + o.standIn(asLine([]byte("{\r\n\"a\":[\"\\n\",\n1]}"))) + `"`)})
		if _, err := o.Write(light); err != nil {
			t.Fatal(err)
		}
		if whole, _ := json.Marshal(want); !bytes.Equal(sent.Bytes(), whole) || len(o.waiting) > 0 {
			t.Fatalf("the message differs from one encoded whole, or %d values still wait", len(o.waiting))
		}
	})
}

func TestNoAnswerIsTooLongForAClient(t *testing.T) {
	output := `{"a":"` + strings.Repeat(`\"`, runner.MaxOutput/2-4) + `"}`
	var sent bytes.Buffer
	o := newOutlet(&sent)
	for want, result := range map[string]*mcp.CallToolResult{`"structuredContent":` + output: o.structured([]byte(output)), "over the limit of 9 MiB": answer(output + output)} {
		sent.Reset()
		light, _ := json.Marshal(o.lighten(result))
		if _, err := o.Write(light); err != nil || sent.Len() > answerBytes || !strings.Contains(sent.String(), want) {
			t.Errorf("sent %d bytes (%v): %.200s", sent.Len(), err, &sent)
		}
	}
}
