package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A List is a skill's releases at one moment, unsorted and in a quarter of the
// memory of a Skill, since one install may ask for thousands. It is shared: never change it.
type List struct {
	api.Skill
	Needs []string // every skill that some release depends on

	renamed string
	changed int64 // no two skills share a number
	layers  api.Digests

	findLatest sync.Once
	latest     int
}

// Latest returns the newest release, else the newest prerelease or snapshot.
// It is yanked or revoked only if all are.
func (l *List) Latest() *Release {
	l.findLatest.Do(func() {
		var best Release
		for i, number := range l.Versions {
			r := Release{Status: l.Statuses[number]}
			if r.Version, _ = version.Parse(number); i == 0 || r.outranks(&best) {
				best, l.latest = r, i
			}
		}
	})
	return new(l.release(l.latest))
}

// Find returns the release whose manifest has this digest, or nil.
func (l *List) Find(digest artifact.Digest) *Release {
	if i := l.Digests.Index(digest); i >= 0 {
		return new(l.release(i))
	}
	return nil
}

func (l *List) release(i int) Release {
	r := l.Release(i)
	v, _ := version.Parse(r.Version) // a damaged row is passed on: it will not match the signed config
	return Release{v, r.Digest, l.layers.At(i), r.Dependencies, r.Published, r.Status, l}
}

func (l *List) size() int {
	n := 112*len(l.Versions) + 512*len(l.Statuses)
	for _, needs := range l.Dependencies {
		n += 320 + 64*len(needs)
	}
	return n
}

// Lists returns the lists of those of the named skills that exist.
func (s *Store) Lists(ctx context.Context, names []string) (map[string]*List, error) {
	found := make(map[string]*List, len(names))
	var cold []string
	for _, name := range names {
		if changed, exists := s.cache.lastChange(name); !exists {
			continue
		} else if l, ok := s.cache.lists.GetIfPresent(name); ok && l.changed >= changed {
			found[name] = l
		} else {
			cold = append(cold, name)
		}
	}
	loaded, err := s.loadLists(ctx, cold)
	maps.Copy(found, loaded)
	return found, err
}

// loadLists reads past the cache, and fills it.
func (s *Store) loadLists(ctx context.Context, names []string) (map[string]*List, error) {
	if len(names) == 0 {
		return nil, nil
	}
	slices.Sort(names)
	batches := slices.Collect(slices.Chunk(slices.Compact(names), queryBatch))
	loaded := make([]map[string]*List, len(batches))
	err := parallel.Each(ctx, len(batches), func(i int) (err error) {
		loaded[i], err = s.queryLists(ctx, batches[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	all := make(map[string]*List, len(names))
	for _, lists := range loaded {
		for name, l := range lists {
			all[name] = l
			s.cache.lists.Set(name, l)
		}
	}
	return all, nil
}

// listIndex lets SQLite read lists without the rows themselves, which lie far
// apart and are mostly manifest. It is no migration because PostgreSQL limits
// the size of an index's entry, and a skill may have any number of dependencies.
const listIndex = `CREATE INDEX IF NOT EXISTS releases_list ON releases (skill, version, digest, layer, published, dependencies)`

func (s *Store) queryLists(ctx context.Context, names []string) (map[string]*List, error) {
	in, args := `IN (`+placeholders("?", len(names))+`)`, make([]any, len(names))
	for i, name := range names {
		args[i] = name
	}
	lists := map[string]*List{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var l List
		var versions, digests, layers, published, dependencies string
		if err := rows.Scan(&l.Name, &l.Archived, &l.renamed, &l.changed, &versions, &digests, &layers, &published, &dependencies); err != nil {
			return err
		}
		lists[l.Name] = &l
		return l.fill(versions, digests, layers, published, dependencies)
	}, `SELECT s.name, s.archived, s.renamed, s.changed, `+lines("r.version", "r.digest", "r.layer", "CAST(r.published AS TEXT)", "r.dependencies")+`
		FROM skills s JOIN releases r ON r.skill = s.name WHERE s.name `+in+` GROUP BY s.name`, args...)
	if err != nil {
		return nil, err
	}
	// These come second, so that they are never older than the number that they are cached under.
	if err := s.loadStatuses(ctx, lists, in, args); err != nil {
		return nil, err
	}
	return lists, s.loadChannels(ctx, lists, in, args)
}

// lines selects each column as one value with a line for each row, since a
// row costs the driver more than its bytes do. No stored JSON has a line break.
func lines(columns ...string) string {
	return "string_agg(" + strings.Join(columns, ", '\n'), string_agg(") + ", '\n')"
}

// fill takes columns as lines selects them.
func (l *List) fill(versions, digests, layers, published, dependencies string) error {
	l.Versions = strings.Split(versions, "\n")
	n := len(l.Versions)
	for _, column := range []string{digests, layers, published, dependencies} {
		if strings.Count(column, "\n") != n-1 {
			return fmt.Errorf("a release of %s is damaged in the database", l.Name)
		}
	}
	l.Digests, l.layers, l.Published = packDigests(digests), packDigests(layers), make([]int64, 0, n)
	for line := range strings.SplitSeq(published, "\n") {
		seconds, _ := strconv.ParseInt(line, 10, 64) // the column has integers
		l.Published = append(l.Published, seconds)
	}
	for i, line := range strings.Split(dependencies, "\n") {
		if line == "" {
			continue
		}
		var needs map[string]string
		_ = json.Unmarshal([]byte(line), &needs) // damage is passed on, as in release
		if l.Dependencies == nil {
			l.Dependencies = map[string]map[string]string{}
		}
		l.Dependencies[l.Versions[i]] = needs
	}
	l.Needs = l.Skill.Needs()
	return nil
}

func packDigests(column string) api.Digests {
	packed := make(api.Digests, 0, (strings.Count(column, "\n")+1)*sha256.Size)
	for line := range strings.SplitSeq(column, "\n") {
		packed = packed.Append(artifact.Digest(line))
	}
	return packed
}
