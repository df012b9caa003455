package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// SkillState is what a sync remembers of a skill for the next one.
type SkillState struct {
	Latest   version.Version
	Archived bool
	Renamed  string          // the name that an archived skill goes on under
	Seen     version.Version // of the newest tag that released the skill or lacked it
	Path     string          // its folder in its newest release
	Essence  string          // equal for two releases if the skill did not change
}

// States returns the state of each skill that a repository owns.
func (s *Store) States(ctx context.Context, repo string) (map[string]SkillState, error) {
	states := map[string]SkillState{}
	return states, s.each(ctx, func(rows *sql.Rows) error {
		var name string
		var latest, seen []byte
		var state SkillState
		err := errors.Join(rows.Scan(&name, &latest, &state.Archived, &seen, &state.Path, &state.Essence, &state.Renamed),
			state.Latest.UnmarshalText(latest), state.Seen.UnmarshalText(seen))
		states[name] = state
		return err
	}, `SELECT name, latest, archived, seen, path, essence, renamed FROM skills WHERE repo = $1`, repo)
}

// A Publication is the work of some whole tags of one repository.
type Publication struct {
	Repo     *Repo
	Tags     map[string]string     // name to commit
	Skills   map[string]SkillState // every skill that is in Releases, or whose state changed
	Archived map[string]bool       // the skills that it archives, and with false those that it brings back
	Layers   []Content             // those that PutLayer has stored since the last Publish
	Releases []NewRelease
}

// A NewRelease is a signed artifact.
type NewRelease struct {
	Name         string
	Version      version.Version
	Layer        artifact.Digest
	Dependencies map[string]string
	Head         artifact.Head
}

// ErrOwned says that another repository has just published one of the names.
var ErrOwned = errors.New("another repository owns the name")

// Publish stores all of p, or none. A version that exists stays as it is:
// kept has its layer, under the index of the release that was passed over.
func (s *Store) Publish(ctx context.Context, p *Publication) (kept map[int]artifact.Digest, err error) {
	if err := s.blobs.flush(p.Layers); err != nil {
		return nil, err
	}
	kept = map[int]artifact.Digest{}
	return kept, s.write(ctx, func(c *change) error {
		if err := s.mayPublish(ctx, c, p.Repo.ID); err != nil {
			return err
		}
		// The transaction ends with ctx already; to watch it in each statement too is slow.
		w := &rowWriter{ctx: context.WithoutCancel(ctx), change: c, statements: map[string]*sql.Stmt{}}
		for name, state := range p.Skills {
			if !w.exec(`INSERT INTO skills (name, namespace, repo, latest, archived, seen, path, essence, changed, renamed)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (name) DO UPDATE SET
				latest = excluded.latest, archived = excluded.archived, seen = excluded.seen,
				path = excluded.path, essence = excluded.essence, changed = excluded.changed, renamed = excluded.renamed
				WHERE skills.repo = excluded.repo`,
				name, p.Repo.Namespace, p.Repo.ID, state.Latest.String(), state.Archived, state.Seen.String(), state.Path, state.Essence, c.next(), state.Renamed,
			) && w.err == nil {
				return fmt.Errorf("%s: %w", name, ErrOwned)
			}
		}
		for _, l := range p.Layers {
			w.exec(`INSERT INTO layers (digest, category, keywords, files, doc) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
				string(l.Digest), l.Category, column(l.Keywords), column(l.Files), l.Doc)
		}
		now := time.Now().Unix()
		released := map[string]bool{}
		for i, r := range p.Releases {
			if w.release(r, now) {
				released[r.Name] = true
			} else if w.err == nil {
				var layer artifact.Digest
				w.err = c.QueryRowContext(ctx, `SELECT layer FROM releases WHERE skill = $1 AND version = $2`, r.Name, r.Version.String()).Scan(&layer)
				kept[i] = layer
			}
		}
		for name := range released {
			w.exec(`UPDATE skills SET released = $2 WHERE name = $1`, name, now)
		}
		for name, commit := range p.Tags {
			w.exec(`INSERT INTO tags (repo, name, commit_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.Repo.ID, name, commit)
		}
		if w.err != nil {
			return w.err
		}
		return c.logPublication(ctx, p, kept)
	})
}

// A rowWriter prepares each statement once, and does nothing after an error.
type rowWriter struct {
	ctx        context.Context
	change     *change
	statements map[string]*sql.Stmt // closed with the transaction
	err        error
}

// exec reports whether the statement wrote a row.
func (w *rowWriter) exec(query string, args ...any) bool {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.change.PrepareContext(w.ctx, query)
	}
	if w.err != nil {
		return false
	}
	var result sql.Result
	var n int64
	if result, w.err = w.statements[query].ExecContext(w.ctx, args...); w.err == nil {
		n, w.err = result.RowsAffected()
	}
	return n > 0
}

func (w *rowWriter) release(r NewRelease, published int64) bool {
	dependencies := ""
	if len(r.Dependencies) > 0 {
		dependencies = column(r.Dependencies)
	}
	if !w.exec(`INSERT INTO releases (skill, version, digest, config_digest, layer, dependencies, published, manifest, config)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
		r.Name, r.Version.String(), digestOf(r.Head.Manifest), digestOf(r.Head.Config), string(r.Layer), dependencies, published,
		r.Head.Manifest, r.Head.Config) {
		return false
	}
	for _, f := range r.Head.Referrers {
		w.referrer(r.Name, r.Version.String(), f)
	}
	return true
}

func (w *rowWriter) referrer(name, number string, f artifact.Referrer) {
	w.exec(`INSERT INTO referrers (skill, version, digest, content_digest, media_type, manifest, content)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		name, number, digestOf(f.Manifest), digestOf(f.Content), f.Type, f.Manifest, f.Content)
}

func digestOf(data []byte) string { return string(artifact.DigestOf(data)) }
