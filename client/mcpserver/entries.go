package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// An entry is a skill as the skills extension describes it.
type entry struct {
	URI         string                     `json:"uri"`
	Frontmatter map[string]json.RawMessage `json:"frontmatter"`
	Resources   []entryFile                `json:"resources"`
}

// pageBytes ends a page of skills/list early, where skills have thousands of files.
const pageBytes = 1 << 20

// length is about the bytes that the entry takes in JSON.
func (e entry) length() (n int) {
	for key, value := range e.Frontmatter {
		n += len(key) + len(value)
	}
	for _, f := range e.Resources {
		n += len(f.URI) + len(f.Digest) + len(`{"uri":"","digest":"","size":1000},`)
	}
	return n
}

type entryFile struct {
	URI    string `json:"uri"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

type entryParams struct {
	mcp.ParamsBase
	Cursor string `json:"cursor,omitempty"`
	URI    string `json:"uri,omitempty"`
}

type entryResult struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string  `json:"resultType"`
	Skills     []entry `json:"skills,omitzero"`
	NextCursor string  `json:"nextCursor,omitempty"`
	Skill      *entry  `json:"skill,omitempty"`
}

func newEntryResult() *entryResult {
	return &entryResult{ResultType: "complete", Cacheable: mcp.Cacheable{CacheScope: "private"}}
}

// listEntries pages by URI, so that an install between two pages repeats or skips nothing.
func (s *server) listEntries(ctx context.Context, _ *mcp.ServerSession, params *entryParams) (*entryResult, error) {
	v, err := s.refresh(ctx)
	if err != nil {
		return nil, err
	}
	result := newEntryResult()
	items := slices.SortedFunc(slices.Values(v.items), func(a, b item) int { return strings.Compare(a.uri, b.uri) })
	if params != nil && params.Cursor != "" {
		if !strings.HasPrefix(params.Cursor, scheme) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this cursor is not from skills/list"}
		}
		items = slices.DeleteFunc(items, func(it item) bool { return it.uri <= params.Cursor })
	}
	result.Skills = []entry{}
	for i, length := 0, 0; i < len(items); i++ {
		e, err := items[i].entry()
		if err != nil {
			return nil, err
		}
		if length += e.length(); i == pageSkills || i > 0 && length > pageBytes {
			items, result.NextCursor = items[:i], items[i-1].uri
			break
		}
		result.Skills = append(result.Skills, e)
	}
	s.recordListing(ctx, items)
	return result, nil
}

func (s *server) getEntry(ctx context.Context, _ *mcp.ServerSession, params *entryParams) (*entryResult, error) {
	it, path, err := s.locate(ctx, cmp.Or(params, new(entryParams)).URI)
	if errors.Is(err, errNoFile) || err == nil && path != skill.DocFile {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "uri is not the SKILL.md of an installed skill"}
	} else if err != nil {
		return nil, err
	}
	e, err := it.entry()
	result := newEntryResult()
	result.Skill = &e
	return result, err
}

func (it item) entry() (entry, error) {
	e := entry{URI: it.docURI(), Frontmatter: map[string]json.RawMessage{}}
	doc, err := it.Doc()
	if err != nil {
		return e, err
	}
	e.Frontmatter["name"], _ = json.Marshal(it.Folder()) // for a file that has none
	for _, field := range doc.Fields {
		e.Frontmatter[field.Key] = toJSON(field.Value)
	}
	for _, path := range it.served() {
		file := entryFile{URI: it.uri + escape(path), Digest: "sha256:" + it.Sum(path)}
		if err := it.Stream(path, func(_ io.Reader, size int64) error {
			file.Size = size
			return nil
		}); err != nil {
			return e, err
		}
		e.Resources = append(e.Resources, file)
	}
	return e, nil
}

// toJSON gives what JSON has no form for, such as a date, as it was written.
func toJSON(node *yaml.Node) json.RawMessage {
	var value any
	if node.ShortTag() != "!!timestamp" && node.Decode(&value) == nil {
		if data, err := json.Marshal(value); err == nil {
			return data
		}
	}
	data, _ := json.Marshal(node.Value) // a string
	return data
}
