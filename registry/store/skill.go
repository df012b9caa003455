package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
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
	Needs    []string // every skill that some release depends on
	JSON     []byte   // as an api.Skill

	changed  int64 // no two skills share a number
	latest   int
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

	skill *Skill
	index int
}

// Latest returns the newest release, else the newest prerelease or snapshot.
// It is yanked or revoked only if all are.
func (s *Skill) Latest() *Release { return &s.Releases[s.latest] }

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

// Wire returns the release as the API shows it.
func (r *Release) Wire() api.Release {
	return api.Release{Version: r.Version.String(), Digest: r.Digest, Dependencies: r.Dependencies, Published: r.Published, Status: r.Status}
}

func (s *Skill) size() int { return 2*len(s.JSON) + 320*len(s.Releases) }

// Skill returns the skill of this name, or nil.
func (s *Store) Skill(ctx context.Context, name string) (*Skill, error) {
	if sk, exists := s.cache.skill(name); sk != nil || !exists {
		return sk, nil
	}
	loaded, err := s.loadSkills(ctx, []string{name})
	return loaded[name], err
}

// Skills returns those of the named skills that exist.
func (s *Store) Skills(ctx context.Context, names []string) (map[string]*Skill, error) {
	found := make(map[string]*Skill, len(names))
	var cold []string
	for _, name := range names {
		if sk, exists := s.cache.skill(name); sk != nil {
			found[name] = sk
		} else if exists {
			cold = append(cold, name)
		}
	}
	slices.Sort(cold)
	for batch := range slices.Chunk(slices.Compact(cold), queryBatch) {
		loaded, err := s.loadSkills(ctx, batch)
		if err != nil {
			return nil, err
		}
		maps.Copy(found, loaded)
	}
	return found, nil
}

func (s *Store) loadSkills(ctx context.Context, names []string) (map[string]*Skill, error) {
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = name
	}
	skills := map[string]*Skill{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var row Skill
		var r Release
		var number, dependencies string
		var published int64
		if err := rows.Scan(&row.Name, &row.Archived, &row.Renamed, &row.changed, &number, &r.Digest, &r.Layer, &dependencies, &published,
			&r.Revoked, &r.Yanked, &r.Deprecated); err != nil {
			return err
		}
		// A damaged row is passed on: it will not match the signed config.
		r.Version, _ = version.Parse(number)
		if dependencies != "" {
			_ = json.Unmarshal([]byte(dependencies), &r.Dependencies)
		}
		r.Published = time.Unix(published, 0).UTC()
		if skills[row.Name] == nil {
			skills[row.Name] = &row
		}
		skills[row.Name].Releases = append(skills[row.Name].Releases, r)
		return nil
	}, `SELECT s.name, s.archived, s.renamed, s.changed, r.version, r.digest, r.layer, r.dependencies, r.published,
		COALESCE(t.revoked, ''), COALESCE(t.yanked, ''), COALESCE(t.deprecated, '')
		FROM skills s JOIN releases r ON r.skill = s.name
		LEFT JOIN statuses t ON t.skill = r.skill AND t.version = r.version WHERE s.name IN (`+placeholders("?", len(names))+`)`, args...)
	if err == nil {
		err = s.loadChannels(ctx, skills, args)
	}
	if err != nil {
		return nil, err
	}
	for name, sk := range skills {
		if err := sk.derive(); err != nil {
			return nil, err
		}
		s.cache.skills.Set(name, sk)
	}
	return skills, nil
}

// derive works out, once, all that requests need from the releases.
func (s *Skill) derive() (err error) {
	slices.SortFunc(s.Releases, func(a, b Release) int { return version.Order(a.Version, b.Version) })
	s.byDigest = make(map[artifact.Digest]int, len(s.Releases)+1)
	wire := api.Skill{Name: s.Name, Archived: s.Archived, Channels: s.Channels, Releases: make([]api.Release, len(s.Releases))}
	needs := map[string]string{}
	for i := range s.Releases {
		r := &s.Releases[i]
		r.skill, r.index = s, i
		if s.byDigest[r.Digest] = i; r.Revoked == "" {
			s.byDigest[r.Layer] = i
		}
		wire.Releases[i] = r.Wire()
		maps.Copy(needs, r.Dependencies)
	}
	s.latest = s.Best(version.Range{}).index
	s.Needs = slices.Sorted(maps.Keys(needs))
	s.JSON, err = json.Marshal(wire)
	return err
}
