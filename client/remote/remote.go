// Package remote speaks to a skillpkg registry over HTTP. It trusts nothing
// that it receives, and checks nothing either: that is the gate's job.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Client calls one registry.
type Client struct {
	URL   string // with no slash at the end
	Token string
	// Timeout is how long the registry may send next to nothing. Zero waits for ever.
	Timeout time.Duration
	// Compress asks for compressed layers.
	Compress bool
}

// New returns an anonymous client for the registry at rawURL.
func New(rawURL string) (*Client, error) {
	u, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	return &Client{URL: u.String(), Timeout: 10 * time.Second, Compress: !IsLoopback(u.Hostname())}, nil
}

// ParseURL checks a registry's address and returns its one spelling.
func ParseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(rawURL), "/"))
	switch {
	case strings.Contains(rawURL, "@"):
		return nil, fault.Hint(fault.Invalid.New("a registry's URL may not hold credentials"), "give the token to `skillpkg login`, or put it in SKILLPKG_TOKEN")
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.RawQuery != "" || u.Fragment != "":
		return nil, fault.Hint(fault.Invalid.New("%q is not a registry's URL", rawURL), "write it like https://skills.example.com")
	case u.Scheme == "http" && !IsLoopback(u.Hostname()):
		return nil, fault.Hint(fault.Invalid.New("%s: plain HTTP is for loopback only", u), "use https://%s", u.Host)
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u, nil
}

// IsLoopback reports whether host is this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// maxAnswer bounds a JSON answer; the version lists of a very large closure fit.
const maxAnswer = 256 << 20

// Call sends in (unless nil) as JSON and decodes the answer into out (unless
// nil). Passing faults are tried again, so the route must be safe to repeat.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	return c.retry(ctx, func() error { return c.exchangeJSON(ctx, method, path, in, out) })
}

// callOnce is Call for a route that is not safe to repeat.
func (c *Client) callOnce(ctx context.Context, method, path string, in, out any) error {
	if err := c.exchangeJSON(ctx, method, path, in, out); err != nil {
		return fmt.Errorf("registry %s: %w", c.URL, err)
	}
	return nil
}

func (c *Client) exchangeJSON(ctx context.Context, method, path string, in, out any) error {
	return c.exchange(ctx, method, path, in, func(res *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(res.Body, maxAnswer))
		if err != nil || out == nil {
			return err
		}
		if err := json.Unmarshal(body, out); err != nil {
			return nonsense(err)
		}
		return nil
	})
}

// A document is a request's body that goes as it is.
type document struct {
	mediaType string
	data      []byte
}

func nonsense(cause error) error {
	return passing{fmt.Errorf("its answer is not a skillpkg registry's: %w", cause)}
}

// exchange makes one request, and gives a successful answer to read.
func (c *Client) exchange(ctx context.Context, method, path string, in any, read func(*http.Response) error) error {
	body, isRaw := in.(document)
	if in != nil && !isRaw {
		data, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body = document{"application/json", data}
	}
	ctx, dog := watch(ctx, c.Timeout)
	defer dog.stop()
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body.data))
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", "skillpkg")
	if in != nil {
		req.Header.Set("Content-Type", body.mediaType)
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if !c.Compress {
		req.Header.Set("Accept-Encoding", "identity")
	}
	// The transport follows no redirect, so a token goes to its own origin only.
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return dog.explain(err)
	}
	defer res.Body.Close()
	dog.body, res.Body = res.Body, dog
	if res.StatusCode/100 != 2 {
		return c.refusal(res)
	}
	return read(res)
}

// refusal turns an unsuccessful answer into an error.
func (c *Client) refusal(res *http.Response) error {
	if to := res.Header.Get("Location"); to != "" {
		return fault.Hint(fmt.Errorf("it redirects to %s", to), "if the registry has moved, change its URL")
	}
	var body struct {
		api.Error
		OCI []struct{ Message string } `json:"errors"`
	}
	_ = json.NewDecoder(io.LimitReader(res.Body, 1<<20)).Decode(&body) // a proxy's answer may be anything
	answer := body.Error
	if len(body.OCI) > 0 {
		answer.Message = body.OCI[0].Message
	}
	if answer.Message == "" {
		answer = api.Error{Message: fmt.Sprintf("it answered %d %s", res.StatusCode, http.StatusText(res.StatusCode))}
	}
	kind := fault.OfStatus(res.StatusCode)
	err := kind.New("%s", answer.Message)
	for _, hint := range answer.Hints {
		err = fault.Hint(err, "%s", hint)
	}
	switch {
	case kind == fault.NotFound || kind == fault.Unauthorized:
		return c.HintToken(err)
	case res.StatusCode >= 500 || res.StatusCode == http.StatusTooManyRequests:
		return passing{err}
	}
	return err
}

// HintToken adds to a "not found" that no token was sent, if that is so.
func (c *Client) HintToken(err error) error {
	if c.Token != "" {
		return err
	}
	return fault.Hint(err, "no token was sent; for what is private, run `skillpkg login %s`, or set SKILLPKG_TOKEN and SKILLPKG_REGISTRY", c.URL)
}
