package web

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"slices"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/finder"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/web/render"
)

// found is one page of an answer.
type found struct {
	finder.Results
	Rows  []row
	Pager pager
}

func (c *catalog) find(v *visit, q search.Query) (f found, err error) {
	q.Offset = (v.pageNumber() - 1) * q.Limit
	if f.Results, err = c.Finder.Search(v.ctx, v.caller, q); err != nil {
		return f, err
	}
	if f.Pager = v.pager(f.Total, q.Limit); f.Pager.Page < v.pageNumber() {
		q.Offset = (f.Pager.Page - 1) * q.Limit
		if f.Results, err = c.Finder.Search(v.ctx, v.caller, q); err != nil {
			return f, err
		}
	}
	var names []string
	for _, h := range f.Hits {
		names = append(names, h.Name)
	}
	lists, err := v.caller.Lists(v.ctx, names)
	if err != nil {
		return f, err
	}
	var latest []*store.Release
	for _, h := range f.Hits {
		if sk := lists[h.Name]; sk != nil {
			f.Rows = append(f.Rows, row{Hit: h, URL: skillURL(h.Name), Text: snippet(h.Snippet), Status: sk.Latest().Status})
			latest = append(latest, sk.Latest())
		}
	}
	dates, err := c.dates(v, latest)
	for i, date := range dates {
		f.Rows[i].Date = date
	}
	return f, err
}

func snippet(s search.Snippet) template.HTML {
	var stretches [][2]int
	for _, h := range s.Highlights {
		stretches = append(stretches, [2]int{h.Start, h.End})
	}
	return render.Highlight(s.Text, stretches)
}

// A facet is the values of one filter.
type facet struct {
	Title  string
	Counts []link
}

const facetValuesShown = 8

// Top returns the values that are always in view.
func (f facet) Top() []link { return first(f.Counts, facetValuesShown) }

// Rest returns the values that unfold.
func (f facet) Rest() []link { return f.Counts[len(f.Top()):] }

// filter returns the link that turns a filter on, or off if it is on.
func (v *visit) filter(key, value, label string, count int) link {
	chosen := v.query.Get(key) == value
	if chosen {
		value = ""
	}
	return link{Label: clip(label, 60), URL: v.with(key, value), Count: count, Chosen: chosen}
}

func (v *visit) facet(title, key string, counts []search.Count) facet {
	chosen := v.query.Get(key)
	if at := slices.IndexFunc(counts, func(n search.Count) bool { return n.Value == chosen }); at >= facetValuesShown {
		counts = slices.Concat(counts[at:at+1], counts[:at], counts[at+1:])
	} else if at < 0 && chosen != "" {
		counts = slices.Concat([]search.Count{{Value: chosen}}, counts)
	}
	f := facet{Title: title}
	for _, n := range counts {
		f.Counts = append(f.Counts, v.filter(key, n.Value, n.Value, n.Count))
	}
	return f
}

type searchPage struct {
	frame
	found
	Facets               []facet
	SuggestionURL, Clear string
}

func (c *catalog) search(v *visit) (err error) {
	if namespace, err := skill.NormalizeName(v.query.Get("namespace")); err == nil {
		v.query.Set("namespace", namespace)
	}
	choice := map[string]*bool{"yes": new(true), "no": new(false)}
	q := search.Query{
		Text: v.query.Get("q"), Limit: search.DefaultLimit,
		Namespace: v.query.Get("namespace"), Category: v.query.Get("category"), License: v.query.Get("license"),
		Signed: choice[v.query.Get("signed")], RunsCode: choice[v.query.Get("code")],
	}
	page := searchPage{frame: v.frame(cmp.Or(clip(q.Text, 80), "All skills"))}
	if page.found, err = c.find(v, q); err != nil {
		return err
	}
	page.Query, page.SuggestionURL = q.Text, v.with("q", page.Suggestion)
	if q.Namespace+q.Category+q.License != "" || q.Signed != nil || q.RunsCode != nil {
		page.Clear = "/search?q=" + url.QueryEscape(q.Text)
	}
	counts := page.Results.Facets
	withoutCode := page.Total
	if q.RunsCode == nil {
		withoutCode -= counts.RunsCode
	}
	trust := []link{v.filter("signed", "yes", "publisher signed", counts.Signed), v.filter("code", "yes", "runs code", counts.RunsCode)}
	if q.RunsCode == nil || !*q.RunsCode { // else the answer does not hold this count
		trust = append(trust, v.filter("code", "no", "runs no code", withoutCode))
	}
	page.Facets = []facet{
		v.facet("Namespace", "namespace", counts.Namespaces),
		v.facet("Category", "category", counts.Categories),
		{"Trust", slices.DeleteFunc(trust, func(l link) bool { return l.Count == 0 && !l.Chosen })},
		v.facet("Licence", "license", counts.Licenses),
	}
	return v.show(http.StatusOK, "search", page)
}
