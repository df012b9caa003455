package mcpserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"

	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

const (
	extension = "io.modelcontextprotocol/skills"
	scheme    = "skill://"
	markdown  = "text/markdown"
)

func (s *server) addResources() error {
	s.sdk.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: scheme + "{namespace}/{name}/{+path}", Name: "skill-file",
		Description: "A file of an installed skill"}, s.readResource)
	return errors.Join(mcp.AddReceivingCustomMethod(s.sdk, "skills/list", s.listEntries), mcp.AddReceivingCustomMethod(s.sdk, "skills/get", s.getEntry))
}

var errNoFile = errors.New("no installed skill has this file")

// locate returns the skill and the path in it that a URI names, or errNoFile.
func (s *server) locate(ctx context.Context, uri string) (it item, path string, err error) {
	plain, err := url.PathUnescape(uri)
	rest, ours := strings.CutPrefix(plain, scheme)
	parts := strings.SplitN(rest, "/", 3)
	if err != nil || !ours || len(parts) < 3 {
		return it, "", errNoFile
	}
	it, err = s.one(ctx, func(v *view) (item, error) {
		if it, ok := v.byURI[scheme+escape(parts[0]+"/"+parts[1])+"/"]; ok {
			return it, nil
		}
		return item{}, errNoFile
	})
	if err == nil && it.Sum(parts[2]) == "" {
		err = errNoFile
	}
	return it, parts[2], err
}

// readResource serves a file's exact bytes, since hosts check them against the digest.
func (s *server) readResource(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	it, path, err := s.locate(ctx, req.Params.URI)
	if errors.Is(err, errNoFile) {
		return nil, mcp.ResourceNotFoundError(req.Params.URI)
	} else if err != nil {
		return nil, err
	}
	file, err := hold(it, path)
	if err != nil {
		return nil, err
	}
	head, _ := io.ReadAll(io.LimitReader(file.content(), text.HeadBytes)) // an error comes again when it is sent
	isText, tokens := len(head) > 0 && !text.IsBinary(path, head), 0
	if isText && eachStretch(file.content(), func(stretch []byte) error {
		if tokens += skill.Tokens(string(stretch)); !utf8.Valid(stretch) {
			return encoding.ErrInvalidUTF8
		}
		return nil
	}) != nil {
		isText, tokens = false, 0
	}
	contents := &mcp.ResourceContents{MIMEType: http.DetectContentType(head)}
	switch {
	case isText && asString(file.content()).length() <= answerBytes:
		contents.Text = s.out.standIn(file.once(asString))
	case base64.StdEncoding.EncodedLen(int(file.size)) <= answerBytes:
		contents.Blob = s.out.binaryStandIn(file.once(asBase64))
	default:
		file.release()
		return nil, fmt.Errorf("%s: %s: %w", it.Name, path, errLongResource)
	}
	if text.IsMarkdown(path) {
		contents.MIMEType = markdown
	}
	s.recordRead(ctx, it, path, 0, tokens)
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}, Cacheable: mcp.Cacheable{CacheScope: "private"}}, nil
}

// An entry is a skill as the skills extension describes it.
type entry struct {
	URI         string                     `json:"uri"`
	Frontmatter map[string]json.RawMessage `json:"frontmatter"`
	Resources   []entryFile                `json:"resources"`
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
	if len(items) > pageSkills {
		items, result.NextCursor = items[:pageSkills], items[pageSkills-1].uri
	}
	result.Skills = make([]entry, len(items))
	for i, it := range items {
		if result.Skills[i], err = it.entry(); err != nil {
			return nil, err
		}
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
