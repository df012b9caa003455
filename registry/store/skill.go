package store

import (
	"context"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Skill is a name and its releases at one moment. It is shared: never change it.
type Skill struct {
	Name     string
	Archived bool
	Renamed  string    // its new name, if it has one
	Releases []Release // oldest version first; never empty
	Channels map[string]api.Channel
	Statuses map[string]api.Status // by version, of those that have one

	changed  int64
	latest   *Release
	byDigest map[artifact.Digest]int
}

// A Release is one version of a Skill.
type Release struct {
	Version      version.Version
	Digest       artifact.Digest
	Layer        artifact.Digest
	Dependencies map[string]string
	Published    time.Time
	api.Status

	skill *List
}

// Latest returns the release that List.Latest does.
func (s *Skill) Latest() *Release { return s.latest }

// Version returns the release with this version, or nil.
func (s *Skill) Version(v version.Version) *Release {
	i, ok := slices.BinarySearchFunc(s.Releases, v, func(r Release, v version.Version) int { return version.Order(r.Version, v) })
	if !ok {
		return nil
	}
	return &s.Releases[i]
}

// Digest returns the release whose manifest has this digest, or nil.
func (s *Skill) Digest(digest artifact.Digest) *Release {
	if i, ok := s.byDigest[digest]; ok && s.Releases[i].Digest == digest {
		return &s.Releases[i]
	}
	return nil
}

// Layer returns a release that has this layer and is not revoked, or nil.
func (s *Skill) Layer(digest artifact.Digest) *Release {
	if i, ok := s.byDigest[digest]; ok && s.Releases[i].Layer == digest {
		return &s.Releases[i]
	}
	return nil
}

// Best returns the newest release within a range, or nil. It is a withdrawn one only if all are.
func (s *Skill) Best(within version.Range) *Release {
	var best *Release
	for i := range s.Releases {
		if r := &s.Releases[i]; (within.IsZero() || within.Allows(r.Version)) && (best == nil || r.outranks(best)) {
			best = r
		}
	}
	return best
}

func (r *Release) outranks(other *Release) bool {
	if r.Withdrawn() != other.Withdrawn() {
		return other.Withdrawn()
	}
	return version.Rank(r.Version, other.Version) > 0
}

// size counts the list too, which the releases keep alive.
func (s *Skill) size() int { return 450*len(s.Releases) + s.latest.skill.size() }

// Skill returns the skill of this name, or nil.
func (s *Store) Skill(ctx context.Context, name string) (*Skill, error) {
	changed, exists := s.cache.lastChange(name)
	if !exists {
		return nil, nil
	} else if sk, ok := s.cache.skills.GetIfPresent(name); ok && sk.changed >= changed {
		return sk, nil
	}
	loaded, err := s.Skills(ctx, []string{name})
	return loaded[name], err
}

// Skills returns those of the named skills that exist.
func (s *Store) Skills(ctx context.Context, names []string) (map[string]*Skill, error) {
	lists, err := s.Lists(ctx, names)
	if err != nil {
		return nil, err
	}
	skills := make(map[string]*Skill, len(lists))
	for name, l := range lists {
		sk, ok := s.cache.skills.GetIfPresent(name)
		if !ok || sk.changed < l.changed {
			sk = l.expand()
			s.cache.skills.Set(name, sk)
		}
		skills[name] = sk
	}
	return skills, nil
}

func (l *List) expand() *Skill {
	n := len(l.Versions)
	s := &Skill{Name: l.Name, Archived: l.Archived, Renamed: l.renamed, Channels: l.Channels, Statuses: l.Statuses, changed: l.changed,
		Releases: make([]Release, n), byDigest: make(map[artifact.Digest]int, n+1)}
	for i := range s.Releases {
		s.Releases[i] = l.release(i)
	}
	slices.SortFunc(s.Releases, func(a, b Release) int { return version.Order(a.Version, b.Version) })
	for i := range s.Releases {
		r := &s.Releases[i]
		if s.byDigest[r.Digest] = i; r.Revoked == "" {
			s.byDigest[r.Layer] = i
		}
	}
	s.latest = s.Best(version.Range{})
	return s
}
