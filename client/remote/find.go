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
	results := &api.SearchResults{Hits: []api.Hit{}}
	for len(results.Hits) < limit {
		query := url.Values{
			"q":         {text},
			"namespace": {namespace},
			"limit":     {strconv.Itoa(min(limit-len(results.Hits), api.MaxSearchLimit))},
			"offset":    {strconv.Itoa(len(results.Hits))},
		}
		var page api.SearchResults
		if err := c.Call(ctx, http.MethodGet, api.SearchPath+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		results.Total, results.Suggestion, results.Hits = page.Total, page.Suggestion, append(results.Hits, page.Hits...)
		if len(page.Hits) == 0 || len(results.Hits) >= page.Total {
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
