package web

import (
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/finder"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/web/render"
)

// A row is a skill in a list.
type row struct {
	search.Hit
	URL    string
	Text   template.HTML
	Status api.Status
	Date   time.Time
}

func (v *visit) namespaceLinks() (links []link, skills int, err error) {
	counts, err := v.caller.NamespaceCounts(v.ctx)
	for _, n := range counts {
		links = append(links, link{Label: n.Name, URL: skillURL(n.Name), Count: n.Skills, Private: !n.Public})
		skills += n.Skills
	}
	return links, skills, err
}

type homePage struct {
	frame
	Skills, NamespaceCount int
	Init, Origin           string
	Recent                 []row
	Namespaces, Categories []link
}

func (c *catalog) home(v *visit) error {
	namespaces, skills, err := v.namespaceLinks()
	if err != nil {
		return err
	}
	slices.SortStableFunc(namespaces, func(a, b link) int { return cmp.Compare(b.Count, a.Count) })
	page := homePage{
		frame: v.frame(""), Skills: skills, NamespaceCount: len(namespaces), Namespaces: first(namespaces, 16),
		Init: c.initCommand(v), Origin: v.origin,
	}
	page.Canonical, page.Summary = v.origin+"/", "Find, read and install signed Agent Skills."
	recent, err := v.caller.Recent(v.ctx, store.RecentQuery{Limit: 10, OnePerSkill: true})
	if err != nil {
		return err
	}
	for _, r := range recent {
		page.Recent = append(page.Recent, row{
			Hit: search.Hit{Name: r.Name, Version: r.Version.String()}, URL: skillURL(r.Name + "@" + r.Version.String()),
			Text: render.Text(clip(r.Description, 240)), Status: r.Status, Date: r.Published,
		})
	}
	everything, err := c.Finder.Search(v.ctx, v.caller, search.Query{Limit: 1})
	if err != nil && !errors.Is(err, finder.ErrNotReady) {
		return err
	}
	for _, n := range everything.Facets.Categories {
		page.Categories = append(page.Categories, link{Label: n.Value, URL: "/search?category=" + url.QueryEscape(n.Value), Count: n.Count})
	}
	return v.show(http.StatusOK, "home", page)
}

type namespacesPage struct {
	frame
	Namespaces []link
	Pager      pager
}

func (c *catalog) namespaces(v *visit) error {
	all, _, err := v.namespaceLinks()
	if err != nil {
		return err
	}
	page := namespacesPage{frame: v.frame("Namespaces")}
	page.Namespaces, page.Pager = paged(v, all, 240)
	return v.show(http.StatusOK, "namespaces", page)
}

// namespaceNamed returns a namespace's normal name if the visitor may know of it.
func (v *visit) namespaceNamed(raw string) (string, error) {
	name, err := skill.NormalizeName(raw)
	if err != nil || !slices.Contains(v.caller.Namespaces(), name) {
		return "", errMissing
	}
	return name, nil
}

type namespacePage struct {
	frame
	found
	Name    string
	Private bool
}

func (c *catalog) namespace(v *visit) error {
	name, err := v.namespaceNamed(v.request.PathValue("namespace"))
	if err != nil {
		return err
	}
	page := namespacePage{frame: v.frame(name), Name: name, Private: !c.Store.Public(name)}
	page.Canonical = v.origin + skillURL(name)
	if page.found, err = c.find(v, search.Query{Namespace: name, Limit: 50}); err != nil {
		return err
	}
	return v.show(http.StatusOK, "namespace", page)
}
