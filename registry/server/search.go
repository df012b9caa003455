package server

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/finder"
)

func (s *Server) search(c *gin.Context, caller access.Caller) error {
	q, err := searchQuery(c)
	if err != nil {
		return err
	}
	results, err := s.Finder.Search(c.Request.Context(), caller, q)
	if errors.Is(err, finder.ErrNotReady) {
		return &statusError{status: http.StatusServiceUnavailable, message: err.Error()}
	} else if err != nil {
		return err
	}
	var names []string
	for _, h := range results.Hits {
		names = append(names, h.Name)
	}
	lists, err := caller.Lists(c.Request.Context(), names)
	if err != nil {
		return err
	}
	f := results.Facets
	answer := api.SearchResults{
		Total: results.Total, Suggestion: results.Suggestion, Incomplete: results.Incomplete, Hits: []api.Hit{},
		Counts: api.Counts{
			Namespaces: counts(f.Namespaces), Categories: counts(f.Categories), Licenses: counts(f.Licenses), Signed: f.Signed, RunsCode: f.RunsCode,
		},
	}
	for _, h := range results.Hits {
		hit := api.Hit{
			Name: h.Name, Version: h.Version, Description: h.Description, Category: h.Category, License: h.License,
			Signed: h.Signed, RunsCode: h.RunsCode, Snippet: spans(h.Snippet), Copies: h.Copies, CopyCount: h.CopyCount,
		}
		if list := lists[h.Name]; list != nil {
			hit.Deprecated = list.Latest().Deprecated
		}
		answer.Hits = append(answer.Hits, hit)
	}
	c.JSON(http.StatusOK, answer)
	return nil
}

func searchQuery(c *gin.Context) (q search.Query, err error) {
	q = search.Query{Text: c.Query("q"), Category: strings.ToLower(c.Query("category")), License: c.Query("license")}
	if namespace := c.Query("namespace"); namespace != "" {
		if q.Namespace, err = skill.NormalizeName(namespace); err != nil {
			return q, fault.Invalid.New("namespace: %w", err)
		}
	}
	var errs [4]error
	q.Limit, errs[0] = number(c, "limit", search.DefaultLimit)
	q.Offset, errs[1] = number(c, "offset", 0)
	q.Signed, errs[2] = truth(c, "signed")
	q.RunsCode, errs[3] = truth(c, "runs-code")
	return q, cmp.Or(errs[:]...)
}

// truth reads a query parameter that is true, false or absent.
func truth(c *gin.Context, name string) (*bool, error) {
	value := c.Query(name)
	if value == "" {
		return nil, nil
	}
	b, err := strconv.ParseBool(value)
	if err != nil {
		return nil, fault.Invalid.New("%s is %.40q, which is neither true nor false", name, value)
	}
	return &b, nil
}

func counts(facet []search.Count) []api.Count {
	list := make([]api.Count, len(facet))
	for i, c := range facet {
		list[i] = api.Count(c)
	}
	return list
}

// spans cuts a snippet at its highlights, since byte offsets mean little to a reader of JSON.
func spans(s search.Snippet) (list []api.Span) {
	done := 0
	add := func(end int, match bool) {
		if end > done {
			list, done = append(list, api.Span{Text: s.Text[done:end], Match: match}), end
		}
	}
	for _, h := range s.Highlights {
		add(h.Start, false)
		add(h.End, true)
	}
	add(len(s.Text), false)
	return list
}
