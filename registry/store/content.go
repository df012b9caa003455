package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
)

// Content is what follows from a layer's files.
type Content struct {
	Digest   artifact.Digest
	Doc      []byte // SKILL.md
	Category string
	Keywords []string
	Files    []api.File
}

// HasLayer reports whether a layer is stored and durable.
func (s *Store) HasLayer(ctx context.Context, digest artifact.Digest) (bool, error) {
	var n int
	// To watch ctx would cost more than the query.
	err := s.reader.QueryRowContext(context.WithoutCancel(ctx), `SELECT COUNT(*) FROM layers WHERE digest = $1`, string(digest)).Scan(&n)
	return n > 0, err
}

// Content returns what is known of a release's files.
func (s *Store) Content(ctx context.Context, r *Release) (Content, error) {
	c := Content{Digest: r.Layer}
	var keywords, files []byte
	err := s.reader.QueryRowContext(ctx, `SELECT category, keywords, files, doc FROM layers WHERE digest = $1`, string(r.Layer)).
		Scan(&c.Category, &keywords, &files, &c.Doc)
	if err != nil {
		return c, err
	}
	return c, errors.Join(json.Unmarshal(keywords, &c.Keywords), json.Unmarshal(files, &c.Files))
}

// An Update is a skill as a change left it, with its latest release.
type Update struct {
	Number   int64
	Name     string
	Archived bool
	Version  string
	Config   artifact.Config
	Content  Content // without Files
	Signed   bool    // by its publisher
}

// Updates returns the skills whose last change has a number above cursor,
// in the order of those numbers.
func (s *Store) Updates(ctx context.Context, cursor int64, limit int) ([]Update, error) {
	var updates []Update
	err := s.each(ctx, func(rows *sql.Rows) error {
		var u Update
		var config, keywords []byte
		err := rows.Scan(&u.Number, &u.Name, &u.Archived, &u.Version, &config, &u.Content.Digest, &u.Content.Category, &keywords, &u.Content.Doc, &u.Signed)
		// One damaged row must not hold up every later change.
		_ = json.Unmarshal(config, &u.Config)
		_ = json.Unmarshal(keywords, &u.Content.Keywords)
		updates = append(updates, u)
		return err
	}, `SELECT s.changed, s.name, s.archived, s.latest, r.config, l.digest, l.category, l.keywords, l.doc,
		EXISTS (SELECT 1 FROM referrers f WHERE f.skill = s.name AND f.version = s.latest AND (f.media_type = $3 OR f.endorses))
		FROM skills s JOIN releases r ON r.skill = s.name AND r.version = s.latest JOIN layers l ON l.digest = r.layer
		WHERE s.changed > $1 ORDER BY s.changed LIMIT $2`, cursor, limit, proof.Type)
	if err != nil || len(updates) == 0 {
		return nil, err
	}
	return updates, s.skipWithdrawn(ctx, updates)
}

// column returns a value as the JSON that a text column holds.
func column[T []string | []api.File | []api.Problem | map[string]string](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // these types are only strings and numbers
	}
	return string(data)
}
