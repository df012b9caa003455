package web

import (
	"context"
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/web/render"
)

type versionRow struct {
	*store.Release
	Version, URL string
	Date         time.Time // set for the table only
	Before, Same bool      // there is an older version; it has the same files
}

// versionRows returns up to n versions, newest first, after skipping some.
func versionRows(sk *store.Skill, skip, n int) (rows []versionRow) {
	for i := len(sk.Releases) - 1 - skip; i >= 0 && len(rows) < n; i-- {
		r := &sk.Releases[i]
		number := r.Version.String()
		rows = append(rows, versionRow{
			Release: r, Version: number, URL: skillURL(sk.Name + "@" + number), Before: i > 0, Same: i > 0 && sk.Releases[i-1].Layer == r.Layer,
		})
	}
	return rows
}

type versionsTab struct {
	Versions []versionRow
	Pager    pager
}

func (c *catalog) versions(v *visit, p *skillPage) error {
	const perPage = 100
	pager := v.pager(len(p.Releases), perPage)
	rows := versionRows(p.Skill, (pager.Page-1)*perPage, perPage)
	var releases []*store.Release
	for _, r := range rows {
		releases = append(releases, r.Release)
	}
	dates, err := c.dates(v, releases)
	for i, date := range dates {
		rows[i].Date = date
	}
	p.Tab = versionsTab{rows, pager}
	return err
}

// dates returns the time of each release's commit. The time of publishing says
// less: it is the same for a repository's whole history before it was added.
func (c *catalog) dates(v *visit, releases []*store.Release) (dates []time.Time, err error) {
	heads, err := c.Store.Heads(v.ctx, releases)
	for i, head := range heads {
		dates = append(dates, releases[i].Published)
		if info, err := head.Parse(); err == nil && !info.Origin.Time.IsZero() {
			dates[i] = info.Origin.Time
		}
	}
	return dates, err
}

// changes are one page of a comparison, and its totals.
type changes struct {
	HTML                        template.HTML
	Files, Additions, Deletions int
}

type diffTab struct {
	changes
	From     string
	Versions []string
	Typed    bool // there are too many versions to list them all
	Withheld bool
	Gains    capability.Set
	Pager    pager
}

// baseline returns the last version before r whose files differ, else the one next to it.
func baseline(sk *store.Skill, r *store.Release) *store.Release {
	at := slices.IndexFunc(sk.Releases, func(o store.Release) bool { return o.Digest == r.Digest })
	for i := at - 1; i >= 0; i-- {
		if sk.Releases[i].Layer != r.Layer && sk.Releases[i].Revoked == "" {
			return &sk.Releases[i]
		}
	}
	return &sk.Releases[max(at-1, 0)]
}

func (c *catalog) diff(v *visit, p *skillPage) (err error) {
	const listed, filesPerPage = 200, 25
	tab := &diffTab{Typed: len(p.Releases) > listed}
	if p.Tab, p.Wide = tab, true; len(p.Releases) == 1 {
		return nil
	}
	from := baseline(p.Skill, p.Release)
	if number := v.query.Get("from"); number != "" {
		if from, err = versionOf(p.Skill, number); err != nil {
			return err
		}
	}
	for _, row := range versionRows(p.Skill, 0, listed) {
		tab.Versions = append(tab.Versions, row.Version)
	}
	if tab.From, tab.Withheld = from.Version.String(), from.Revoked != ""; tab.Withheld || from.Layer == p.Release.Layer {
		return nil
	}
	old, err := c.facts(v, p.Name, from)
	if err != nil {
		return err
	}
	tab.Gains = first(capability.Gained(old.Capabilities, p.Facts.Capabilities).Powers, 30)
	key := cacheKey{p.Release.Layer, fmt.Sprint("diff ", from.Layer, " ", v.pageNumber())}
	tab.changes, err = cached(v.ctx, c.cache, key, func(ctx context.Context) (ch changes, _ int, _ error) {
		files, err := diff.Compare(c.files(ctx, p.Name, from), c.files(ctx, p.Name, p.Release))
		for _, f := range files {
			ch.Additions += f.Additions
			ch.Deletions += f.Deletions
		}
		shown, _ := paged(v, files, filesPerPage)
		ch.Files, ch.HTML = len(files), render.Diff(shown)
		return ch, len(ch.HTML), err
	})
	tab.Pager = v.pager(tab.Files, filesPerPage)
	return err
}
