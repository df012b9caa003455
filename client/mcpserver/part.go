package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// What one part holds, give or take a character.
const (
	textBytes   = 64 << 10
	binaryBytes = 1 << 20
)

// A part is a stretch of a file. Text is counted in bytes of UTF-8.
type part struct {
	data     []byte
	size     int // of the whole file
	binary   bool
	mimeType string
}

// read keeps only the part at offset, since a file may be larger than the whole server.
func (p *part) read(name string, file io.Reader, offset int) error {
	buffered := bufio.NewReaderSize(file, text.HeadBytes)
	head, _ := buffered.Peek(text.HeadBytes) // it may be shorter
	p.binary, p.mimeType = text.IsBinary(name, head), http.DetectContentType(head)
	file, limit := buffered, binaryBytes
	if !p.binary {
		file, limit = transform.NewReader(file, unicode.BOMOverride(transform.Nop)), textBytes
	}
	before, errBefore := io.Copy(io.Discard, io.LimitReader(file, int64(offset)))
	data, err := io.ReadAll(io.LimitReader(file, int64(limit+utf8.UTFMax)))
	after, errAfter := io.Copy(io.Discard, file)
	end := min(limit, len(data))
	for !p.binary && end < len(data) && (!utf8.RuneStart(data[end]) || data[end-1] == '\r' && data[end] == '\n') {
		end++
	}
	p.data, p.size = data[:end], int(before+after)+len(data)
	return errors.Join(errBefore, err, errAfter)
}

func (s *server) readPart(ctx context.Context, it item, file string, offset int) (*mcp.CallToolResult, error) {
	var p part
	if err := it.Stream(file, func(r io.Reader, _ int64) error { return p.read(file, r, offset) }); err != nil {
		return nil, fault.Hint(err, "load_skill lists a skill's files; one in a sibling is read under the sibling's name")
	} else if offset > p.size {
		return nil, fault.Usage.New("%s: %s ends at offset %d", it.Name, file, p.size)
	}
	result, shown := new(mcp.CallToolResult), ""
	switch kind := p.mimeType; {
	case !p.binary:
		shown = strings.ReplaceAll(strings.ToValidUTF8(string(p.data), "\uFFFD"), "\r\n", "\n")
		result = answer(shown)
	case len(p.data) == p.size && (kind == "image/png" || kind == "image/jpeg" || kind == "image/gif" || kind == "image/webp"):
		result.Content = []mcp.Content{&mcp.ImageContent{Data: p.data, MIMEType: kind}}
	default:
		result.Content = []mcp.Content{&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: it.uri + escape(file), MIMEType: kind, Blob: p.data}}}
	}
	if end := offset + len(p.data); end < p.size {
		remark(result, "%s has %d bytes. Call read_skill_file with offset %d for more.", file, p.size, end)
	}
	s.recordRead(ctx, it, file, offset, skill.Tokens(shown))
	return result, nil
}
