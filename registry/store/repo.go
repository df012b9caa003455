package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Repo is a git repository that the registry follows.
type Repo struct {
	api.Repo // Skills and Versions are set only by Count

	ID     string
	Remote string // the URL with its credentials: never show it
	Refs   string // a fingerprint of what the last complete sync saw
}

// Repos returns every followed repository, by namespace and URL.
func (s *Store) Repos(ctx context.Context) ([]Repo, error) {
	return s.repos(ctx, `WHERE NOT r.removed ORDER BY r.namespace, r.url`)
}

// Repo returns the repository with this id, or nil.
func (s *Store) Repo(ctx context.Context, id string) (*Repo, error) {
	repos, err := s.repos(ctx, `WHERE r.id = $1 AND NOT r.removed`, id)
	if len(repos) == 0 {
		return nil, err
	}
	return &repos[0], err
}

func (s *Store) repos(ctx context.Context, clause string, args ...any) ([]Repo, error) {
	var repos []Repo
	err := s.each(ctx, func(rows *sql.Rows) error {
		var r Repo
		var synced int64
		var problems []byte
		if err := rows.Scan(&r.ID, &r.Namespace, &r.Public, &r.URL, &r.Remote, &r.Snapshots, &r.TagPrefix, &r.Refs, &synced, &r.Error, &problems); err != nil {
			return err
		}
		if synced != 0 {
			r.Synced = time.Unix(synced, 0).UTC()
		}
		err := json.Unmarshal(problems, &r.Problems)
		repos = append(repos, r)
		return err
	}, `SELECT r.id, r.namespace, n.public, r.url, r.remote, r.snapshots, r.tag_prefix, r.refs, r.synced, r.failure, r.problems
		FROM repos r JOIN namespaces n ON n.name = r.namespace `+clause, args...)
	return repos, err
}

// Count sets how many skills and versions a repository has published.
func (s *Store) Count(ctx context.Context, r *Repo) error {
	return s.reader.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM skills WHERE repo = $1),
		(SELECT COUNT(*) FROM skills s JOIN releases r ON r.skill = s.name WHERE s.repo = $1)`, r.ID).Scan(&r.Skills, &r.Versions)
}

// A RepoChange is what SaveRepo needs beside the repository's settings.
type RepoChange struct {
	By                    Actor
	Public                *bool
	IsNew, HasCredentials bool // for the audit log
}

// SaveRepo adds a repository or changes its settings. Its namespace is made
// private if it is new, and keeps its visibility otherwise, unless Public is
// given. A new repository may not change what others have published under.
func (s *Store) SaveRepo(ctx context.Context, r *Repo, how RepoChange) error {
	return s.write(ctx, func(c *change) error {
		var was bool
		err := c.QueryRowContext(ctx, `SELECT public FROM namespaces WHERE name = $1`, r.Namespace).Scan(&was)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if r.Public = was; how.Public != nil && *how.Public != was {
			if err := mayChangeVisibility(ctx, c, r, was); err != nil {
				return err
			}
			r.Public = *how.Public
		}
		_, err = c.ExecContext(ctx, `INSERT INTO namespaces (name, public, changed) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET public = excluded.public, changed = excluded.changed`, r.Namespace, r.Public, c.next())
		if err != nil {
			return err
		}
		_, err = c.ExecContext(ctx, `INSERT INTO repos (id, namespace, url, remote, snapshots, tag_prefix) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET removed = FALSE, remote = excluded.remote, snapshots = excluded.snapshots, tag_prefix = excluded.tag_prefix`,
			r.ID, r.Namespace, r.URL, r.Remote, r.Snapshots, r.TagPrefix)
		if err != nil {
			return err
		}
		return c.logSettings(ctx, r, how)
	})
}

func mayChangeVisibility(ctx context.Context, c *change, r *Repo, isPublic bool) error {
	var id, url string
	err := c.QueryRowContext(ctx, `SELECT id, url FROM repos WHERE namespace = $1 ORDER BY id = $2 DESC, url LIMIT 1`, r.Namespace, r.ID).Scan(&id, &url)
	if errors.Is(err, sql.ErrNoRows) || id == r.ID {
		return nil
	} else if err != nil {
		return err
	}
	visibility, flag, other := "private", "--public", "public"
	if isPublic {
		visibility, flag, other = "public", "--public=false", "private"
	}
	err = fault.Conflict.New("namespace %s is %s, and %s would also apply to the skills of %s", r.Namespace, visibility, flag, url)
	err = fault.Hint(err, "choose another namespace, or leave out %s", flag)
	return fault.Hint(err, "to change the whole namespace: skillpkg namespace set %s --%s", r.Namespace, other)
}

// RecordSync saves the outcome of a sync: Refs, Synced, Error and Problems.
func (s *Store) RecordSync(ctx context.Context, r *Repo) error {
	_, err := s.writer.ExecContext(ctx, `UPDATE repos SET refs = $2, synced = $3, failure = $4, problems = $5 WHERE id = $1`,
		r.ID, r.Refs, max(0, r.Synced.Unix()), r.Error, column(r.Problems))
	return err
}

// DropUnusedRepo forgets a repository, unless it has published something.
func (s *Store) DropUnusedRepo(ctx context.Context, r *Repo) error {
	return s.write(ctx, func(c *change) error {
		dropped, err := c.affects(ctx, `DELETE FROM repos WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM skills WHERE repo = $1)`, r.ID)
		if err == nil && dropped {
			err = c.logRepo(ctx, Itself, "repo.remove", r, "since adding it failed")
		}
		if err != nil {
			return err
		}
		// A namespace that is left empty must not pass its visibility on to the next comer.
		_, err = c.ExecContext(ctx, `UPDATE namespaces SET public = FALSE, changed = $2
			WHERE name = $1 AND NOT declared AND NOT EXISTS (SELECT 1 FROM repos WHERE namespace = $1)`, r.Namespace, c.next())
		return err
	})
}

// Tags returns the commit of each tag that a repository has published from.
func (s *Store) Tags(ctx context.Context, repo string) (map[string]string, error) {
	tags := map[string]string{}
	return tags, collect(ctx, s, tags, `SELECT name, commit_id FROM tags WHERE repo = $1`, repo)
}

// Owners returns, for each skill that other repositories have in r's namespace, that repository's URL.
func (s *Store) Owners(ctx context.Context, r *Repo) (map[string]string, error) {
	owners := map[string]string{}
	return owners, collect(ctx, s, owners,
		`SELECT s.name, r.url FROM repos r JOIN skills s ON s.repo = r.id WHERE r.namespace = $1 AND r.id <> $2`, r.Namespace, r.ID)
}
