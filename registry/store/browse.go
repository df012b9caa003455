package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// Limits on the number of releases that Recent returns.
const (
	DefaultRecent = 20
	MaxRecent     = 100
)

// A RecentQuery says which releases to list. The zero value is the newest of all.
type RecentQuery struct {
	Namespace   string
	Skill       string // namespace/name
	Limit       int
	OnePerSkill bool
}

// A RecentRelease is a release with its skill's name and description.
type RecentRelease struct {
	Name        string
	Description string
	*Release
}

// Recent returns releases in the namespaces that readable accepts, last
// published first. It has none that is withdrawn, and an archived skill's only
// if q names the skill.
func (s *Store) Recent(ctx context.Context, q RecentQuery, readable func(namespace string) bool) ([]RecentRelease, error) {
	if q.Limit = min(q.Limit, MaxRecent); q.Limit < 1 {
		q.Limit = DefaultRecent
	}
	names, err := s.recentNames(ctx, q, func(namespace string) bool {
		return (q.Namespace == "" || q.Namespace == namespace) && readable(namespace)
	})
	if err != nil {
		return nil, err
	}
	skills, err := s.Skills(ctx, names)
	if err != nil {
		return nil, err
	}
	var releases []*Release
	for _, sk := range skills {
		var own []*Release
		for i := range sk.Releases {
			if r := &sk.Releases[i]; !r.Withdrawn() {
				own = append(own, r)
			}
		}
		if q.OnePerSkill && own != nil {
			own = []*Release{slices.MinFunc(own, lastPublishedFirst)}
		}
		releases = append(releases, own...)
	}
	slices.SortFunc(releases, lastPublishedFirst)
	releases = releases[:min(len(releases), q.Limit)]
	heads, err := s.Heads(ctx, releases)
	if err != nil {
		return nil, err
	}
	recent := make([]RecentRelease, len(releases))
	for i, r := range releases {
		var config artifact.Config
		_ = json.Unmarshal(heads[i].Config, &config) // a damaged one is listed without a description
		recent[i] = RecentRelease{r.skill.Name, config.Description, r}
	}
	return recent, nil
}

func lastPublishedFirst(a, b *Release) int {
	if c := cmp.Or(b.Published.Compare(a.Published), strings.Compare(a.skill.Name, b.skill.Name)); c != 0 {
		return c
	}
	return version.Rank(b.Version, a.Version)
}

// recentNames returns the n skills that released last, which have the last n releases.
func (s *Store) recentNames(ctx context.Context, q RecentQuery, wanted func(namespace string) bool) (names []string, err error) {
	if q.Skill != "" {
		if namespace, _ := skill.Split(q.Skill); wanted(namespace) {
			names = []string{q.Skill}
		}
		return names, nil
	}
	var newest []*listing
	err = s.browse(ctx, func(d *directory) {
		for namespace, shelf := range d.shelves {
			if !wanted(namespace) {
				continue
			}
			for _, l := range shelf.recent() {
				var kept bool
				if newest, kept = keepNewest(newest, l, q.Limit); !kept {
					break
				}
			}
		}
	})
	for _, l := range newest {
		names = append(names, l.name)
	}
	return names, err
}

// A NamespaceCount sums up a namespace.
type NamespaceCount struct {
	Name     string
	Public   bool
	Skills   int       // those that search shows
	Released time.Time // when one of them last gained a version
}

// NamespaceCounts returns the namespaces that readable accepts and that have a skill to show, by name.
func (s *Store) NamespaceCounts(ctx context.Context, readable func(namespace string) bool) (counts []NamespaceCount, err error) {
	err = s.browse(ctx, func(d *directory) {
		for name, shelf := range d.shelves {
			if n := len(shelf.listings); n > 0 && readable(name) {
				counts = append(counts, NamespaceCount{name, s.Public(name), n, time.Unix(shelf.recent()[0].released, 0).UTC()})
			}
		}
	})
	slices.SortFunc(counts, func(a, b NamespaceCount) int { return strings.Compare(a.Name, b.Name) })
	return counts, err
}

// A Dependent is a skill whose latest version needs another.
type Dependent struct {
	Name, Version string
	Range         string // what it asks of the other
}

// Dependents returns, by name, the skills that need the named one, in the namespaces that readable accepts.
func (s *Store) Dependents(ctx context.Context, name string, readable func(namespace string) bool) (found []Dependent, err error) {
	err = s.browse(ctx, func(d *directory) {
		for _, l := range d.dependents[name] {
			if namespace, _ := skill.Split(l.name); readable(namespace) {
				found = append(found, Dependent{l.name, l.version, l.needs[name]})
			}
		}
	})
	slices.SortFunc(found, func(a, b Dependent) int { return strings.Compare(a.Name, b.Name) })
	return found, err
}
