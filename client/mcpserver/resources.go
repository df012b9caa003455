package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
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
