package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestManualsLinksResolve(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors
	}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, fragment, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if !present(target) || fragment != "" && !slices.Contains(anchors[target], fragment) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link)
			}
		}
	}
	readme := pages[0]
	for _, p := range pages[1:] {
		if !slices.Contains(readme.links, "docs/"+filepath.Base(p.path)) {
			t.Errorf("the README does not list %s", p.path)
		}
	}
}
