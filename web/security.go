package web

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/finding"
)

// A power is a skill's capabilities of one kind.
type power struct {
	Kind    capability.Kind
	Title   string
	Details []string
	More    int
}

func powers(set capability.Set) (all []power) {
	titles := map[capability.Kind]string{
		capability.Hook: "Hooks", capability.Shell: "Runs on load", capability.Plugin: "Plugin", capability.Server: "Servers",
		capability.Installer: "Installers", capability.Dispatch: "Direct tool calls", capability.Script: "Scripts",
		capability.Run: "Run command", capability.Unreadable: "Unreadable files", capability.Tool: "Allowed tools",
		capability.Permission: "Permissions", capability.Host: "Hosts named",
	}
	for _, c := range set {
		if len(all) == 0 || all[len(all)-1].Kind != c.Kind {
			details := set.Details(c.Kind)
			shown := first(details, 100)
			all = append(all, power{c.Kind, cmp.Or(titles[c.Kind], string(c.Kind)), shown, len(details) - len(shown)})
		}
	}
	return all
}

type securityTab struct {
	Powers   []power
	Findings []finding.Finding
	Pager    pager
}

func (c *catalog) security(v *visit, p *skillPage) error {
	findings, err := cached(v.ctx, c.cache, cacheKey{p.Release.Layer, "audit"}, func(ctx context.Context) (all []finding.Finding, _ int, _ error) {
		err := c.files(ctx, p.Name, p.Release)(func(f artifact.File, content io.Reader) error {
			found, err := audit.Read(f, content)
			all = append(all, found...)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		gravity := []finding.Level{finding.Block, finding.Error, finding.Warning, finding.Note}
		slices.SortStableFunc(all, func(a, b finding.Finding) int { return slices.Index(gravity, a.Level) - slices.Index(gravity, b.Level) })
		return all, 512 * len(all), nil
	})
	tab := securityTab{Powers: powers(p.Facts.Capabilities)}
	tab.Findings, tab.Pager = paged(v, findings, 100)
	p.Tab = tab
	return err
}
