package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// A directory answers questions about many skills at once from memory, where
// leaving out the namespaces that a caller may not read costs nothing. It lists
// what search does: no skill that is archived or has only withdrawn versions.
type directory struct {
	mu         sync.Mutex
	cursor     int64
	shelves    map[string]*shelf              // by namespace
	dependents map[string]map[string]*listing // by the skill needed, then by name
}

// A shelf holds the listings of one namespace.
type shelf struct {
	listings map[string]*listing
	newest   []*listing // up to MaxRecent; nil after a change
}

// A listing never changes.
type listing struct {
	name     string
	released int64
	version  string            // the latest
	needs    map[string]string // of that version
}

func newestFirst(a, b *listing) int {
	return cmp.Or(cmp.Compare(b.released, a.released), strings.Compare(a.name, b.name))
}

// keepNewest puts l among the n newest, and reports whether it is one.
func keepNewest(newest []*listing, l *listing, n int) ([]*listing, bool) {
	if len(newest) == n && newestFirst(l, newest[n-1]) > 0 {
		return newest, false
	}
	i, _ := slices.BinarySearchFunc(newest, l, newestFirst)
	return slices.Insert(newest[:min(len(newest), n-1)], i, l), true
}

func (s *shelf) recent() []*listing {
	if s.newest == nil {
		for _, l := range s.listings {
			s.newest, _ = keepNewest(s.newest, l, MaxRecent)
		}
	}
	return s.newest
}

// set replaces a skill's listing; nil removes it.
func (d *directory) set(name string, l *listing) {
	namespace, _ := skill.Split(name)
	s := d.shelves[namespace]
	if s == nil {
		s = &shelf{listings: map[string]*listing{}}
		d.shelves[namespace] = s
	}
	if old := s.listings[name]; old != nil {
		for needed := range old.needs {
			delete(d.dependents[needed], name)
		}
	}
	if s.newest = nil; l == nil {
		delete(s.listings, name)
		return
	}
	s.listings[name] = l
	for needed := range l.needs {
		if d.dependents[needed] == nil {
			d.dependents[needed] = map[string]*listing{}
		}
		d.dependents[needed][name] = l
	}
}

// browse calls use with a directory that has every change so far.
func (s *Store) browse(ctx context.Context, use func(*directory)) error {
	d := &s.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	if now, _ := s.Cursor(); now > d.cursor {
		// Callers queue for one load, so the first to leave must not end it.
		changed, err := s.listings(context.WithoutCancel(ctx), d.cursor)
		if err != nil {
			return err
		}
		if d.shelves == nil {
			d.shelves, d.dependents = map[string]*shelf{}, map[string]map[string]*listing{}
		}
		for name, l := range changed {
			d.set(name, l)
		}
		d.cursor = now
	}
	use(d)
	return nil
}

// KeepDirectory follows changes until ctx ends, so that no visitor has to wait
// for all that a start or a long sync has brought.
func (s *Store) KeepDirectory(ctx context.Context) {
	const rest = 2 * time.Second
	for ctx.Err() == nil {
		_, moved := s.Cursor()
		_ = s.browse(ctx, func(*directory) {}) // the next visitor tries again, and gets the error
		select {
		case <-ctx.Done():
		case <-moved:
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
}

// listings returns the skills changed after cursor, with nil for those not to list.
func (s *Store) listings(ctx context.Context, cursor int64) (map[string]*listing, error) {
	changed, withdrawn := map[string]*listing{}, map[string]*listing{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var l listing
		var archived bool
		var dependencies, reasons string
		if err := rows.Scan(&l.name, &l.released, &l.version, &archived, &dependencies, &reasons); err != nil {
			return err
		}
		switch changed[l.name] = nil; {
		case archived:
		case reasons != "":
			withdrawn[l.name] = &l
		default:
			if changed[l.name] = &l; dependencies != "" {
				_ = json.Unmarshal([]byte(dependencies), &l.needs) // one damaged row must not hide the rest
			}
		}
		return nil
	}, `SELECT s.name, s.released, s.latest, s.archived, r.dependencies, COALESCE(t.revoked || t.yanked, '')
		FROM skills s JOIN releases r ON r.skill = s.name AND r.version = s.latest
		LEFT JOIN statuses t ON t.skill = s.name AND t.version = s.latest WHERE s.changed > $1`, cursor)
	if err != nil {
		return nil, err
	}
	lists, err := s.Lists(ctx, slices.Collect(maps.Keys(withdrawn)))
	for name, list := range lists {
		if l, r := withdrawn[name], list.Latest(); !r.Withdrawn() {
			l.version, l.needs = r.Version.String(), r.Dependencies
			changed[name] = l
		}
	}
	return changed, err
}
