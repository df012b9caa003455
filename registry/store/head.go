package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// A Head is a release's manifest, config and referrers. It is shared: never change it.
type Head struct{ artifact.Head }

func (h *Head) size() int {
	n := len(h.Manifest) + len(h.Config)
	for _, r := range h.Referrers {
		n += len(r.Manifest) + len(r.Content)
	}
	return n
}

func (r *Release) key() headKey { return headKey{r.skill.changed, r.Version.String()} }

// Head returns the head of one release.
func (s *Store) Head(ctx context.Context, r *Release) (*Head, error) {
	if h, ok := s.cache.heads.GetIfPresent(r.key()); ok {
		return h, nil
	}
	loaded, err := s.loadHeads(ctx, []*Release{r})
	return loaded[r.key()], err
}

// Heads returns the head of each release, and nil for a release that is nil.
func (s *Store) Heads(ctx context.Context, releases []*Release) ([]*Head, error) {
	heads := make([]*Head, len(releases))
	var cold []int
	for i, r := range releases {
		if r == nil {
			continue
		}
		if heads[i], _ = s.cache.heads.GetIfPresent(r.key()); heads[i] == nil {
			cold = append(cold, i)
		}
	}
	for batch := range slices.Chunk(cold, queryBatch) {
		var wanted []*Release
		for _, i := range batch {
			if !slices.Contains(wanted, releases[i]) {
				wanted = append(wanted, releases[i])
			}
		}
		loaded, err := s.loadHeads(ctx, wanted)
		if err != nil {
			return nil, err
		}
		for _, i := range batch {
			heads[i] = loaded[releases[i].key()]
		}
	}
	return heads, nil
}

func (s *Store) loadHeads(ctx context.Context, releases []*Release) (map[headKey]*Head, error) {
	var args []any
	for _, r := range releases {
		args = append(args, r.skill.Name, r.Version.String())
	}
	rows := map[[2]string]*Head{}
	err := s.each(ctx, func(row *sql.Rows) error {
		var id [2]string
		var h Head
		var referrer artifact.Referrer
		if err := row.Scan(&id[0], &id[1], &h.Manifest, &h.Config, &referrer.Type, &referrer.Manifest, &referrer.Content); err != nil {
			return err
		}
		if rows[id] == nil {
			rows[id] = &h
		}
		if referrer.Type != "" {
			rows[id].Referrers = append(rows[id].Referrers, referrer)
		}
		return nil
	}, `WITH wanted (skill, version) AS (VALUES `+placeholders("(?,?)", len(releases))+`)
		SELECT r.skill, r.version, r.manifest, r.config, COALESCE(f.media_type, ''), f.manifest, f.content
		FROM wanted w JOIN releases r ON r.skill = w.skill AND r.version = w.version
		LEFT JOIN referrers f ON f.skill = r.skill AND f.version = r.version`, args...)
	if err != nil {
		return nil, err
	}
	heads := make(map[headKey]*Head, len(releases))
	for _, r := range releases {
		h := rows[[2]string{r.skill.Name, r.Version.String()}]
		if h == nil {
			return nil, fmt.Errorf("%s@%s is gone from the database", r.skill.Name, r.Version)
		}
		heads[r.key()] = h
		s.cache.heads.Set(r.key(), h)
	}
	return heads, nil
}

// A Part is a kind of content, other than a release's manifest and layer,
// that OCI clients ask for by digest.
type Part int

// The parts.
const (
	ReferrerManifest Part = iota
	SmallBlob             // a config, or a referrer's content
)

var partQueries = [...]string{
	ReferrerManifest: `SELECT manifest FROM referrers WHERE skill = $1 AND digest = $2 LIMIT 1`,
	SmallBlob: `SELECT config FROM releases WHERE skill = $1 AND config_digest = $2
		UNION ALL SELECT content FROM referrers WHERE skill = $1 AND content_digest = $2 LIMIT 1`,
}

// Part returns the content of this skill that has this digest, or nil.
func (s *Store) Part(ctx context.Context, sk *Skill, part Part, digest artifact.Digest) ([]byte, error) {
	key := partKey{sk.changed, digest, part}
	data, ok := s.cache.parts.GetIfPresent(key)
	if ok {
		return data, nil
	}
	err := s.reader.QueryRowContext(ctx, partQueries[part], sk.Name, string(digest)).Scan(&data)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	s.cache.parts.Set(key, data)
	return data, nil
}
