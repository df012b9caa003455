package remote

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/api"
)

// Search returns the best limit hits for text, in one namespace or, for "", in all.
func (c *Client) Search(ctx context.Context, text, namespace string, limit int) (*api.SearchResults, error) {
	return c.Find(ctx, api.SearchQuery{Text: text, Namespace: namespace, Limit: limit})
}

// Find answers a query, in as many requests as its limit takes.
func (c *Client) Find(ctx context.Context, q api.SearchQuery) (*api.SearchResults, error) {
	query := url.Values{"q": {q.Text}, "namespace": {q.Namespace}, "category": {q.Category}, "license": {q.License}}
	for name, wanted := range map[string]*bool{"signed": q.Signed, "runs-code": q.RunsCode} {
		if wanted != nil {
			query.Set(name, strconv.FormatBool(*wanted))
		}
	}
	results := &api.SearchResults{Hits: []api.Hit{}}
	for len(results.Hits) < q.Limit {
		query.Set("limit", strconv.Itoa(min(q.Limit-len(results.Hits), api.MaxSearchLimit)))
		query.Set("offset", strconv.Itoa(q.Offset+len(results.Hits)))
		var page api.SearchResults
		if err := c.Call(ctx, http.MethodGet, api.SearchPath+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		got := len(page.Hits)
		page.Hits, page.Incomplete = append(results.Hits, page.Hits...), page.Incomplete || results.Incomplete
		if results = &page; got == 0 || q.Offset+len(results.Hits) >= results.Total {
			break
		}
	}
	return results, nil
}

// Info describes the newest version of a skill within a range, which may be empty.
func (c *Client) Info(ctx context.Context, name, within string) (*api.Info, error) {
	namespace, bare, _ := strings.Cut(name, "/")
	path := api.SkillsPath + "/" + url.PathEscape(namespace) + "/" + url.PathEscape(bare) + "?range=" + url.QueryEscape(within)
	var info api.Info
	return &info, c.Call(ctx, http.MethodGet, path, nil, &info)
}
