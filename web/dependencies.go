package web

import (
	"cmp"
	"html/template"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
	"github.com/skillpkg/skillpkg/web/render"
)

// maxDrawn is as many skills as a drawing can show and still be read.
const maxDrawn = 40

// A need is a dependency with the newest release that meets it, if the visitor can see one.
type need struct {
	Name, Range, Version, URL string
	needs                     map[string]string
}

func (v *visit) need(name, wanted string) (need, error) {
	n := need{Name: name, Range: wanted}
	sk, err := v.caller.Skill(v.ctx, name)
	var best *store.Release
	if allowed, bad := version.ParseRange(wanted); sk != nil && bad == nil {
		best = sk.Best(allowed)
	}
	if best != nil {
		n.Version, n.needs = best.Version.String(), best.Dependencies
		n.URL = skillURL(name + "@" + n.Version)
	}
	return n, err
}

type dependenciesTab struct {
	Direct []need
	Pager  pager
	Graph  template.HTML
	Cut    bool
}

func (c *catalog) dependencies(v *visit, p *skillPage) error {
	var tab dependenciesTab
	var names []string
	names, tab.Pager = paged(v, slices.Sorted(maps.Keys(p.Release.Dependencies)), 100)
	for _, name := range names {
		n, err := v.need(name, p.Release.Dependencies[name])
		if err != nil {
			return err
		}
		tab.Direct = append(tab.Direct, n)
	}
	var nodes []render.Node
	seen := map[string]bool{p.Name: true}
	for queue := []need{{Name: p.Name, Version: p.Version, URL: p.Base, needs: p.Release.Dependencies}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		node := render.Node{Name: at.Name, Label: cmp.Or(short(at.Version), "not found"), URL: at.URL}
		for _, name := range slices.Sorted(maps.Keys(at.needs)) {
			if !seen[name] {
				if len(seen) == maxDrawn {
					tab.Cut = true
					continue
				}
				n, err := v.need(name, at.needs[name])
				if err != nil {
					return err
				}
				seen[name], queue = true, append(queue, n)
			}
			node.Needs = append(node.Needs, name)
		}
		nodes = append(nodes, node)
	}
	tab.Graph = render.Graph(nodes[0].Name, nodes)
	p.Tab, p.Wide = tab, len(nodes) > 1
	return nil
}

func (c *catalog) dependents(v *visit, p *skillPage) error {
	shown, pager := paged(v, p.dependents, 100)
	tab := found{Pager: pager}
	for _, d := range shown {
		tab.Rows = append(tab.Rows, row{
			Hit: search.Hit{Name: d.Name, Version: d.Version}, URL: skillURL(d.Name), Text: render.Text("Needs " + cmp.Or(d.Range, "any version")),
		})
	}
	p.Tab = tab
	return nil
}
