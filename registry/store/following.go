package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
)

// RemoveRepo stops following a repository and forgets its secrets. Its skills stay, and stay its own.
func (s *Store) RemoveRepo(ctx context.Context, by Actor, r *Repo) error {
	return s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `UPDATE repos SET removed = TRUE, remote = '', webhook_secret = '', refs = '' WHERE id = $1`, r.ID); err != nil {
			return err
		}
		return c.logRepo(ctx, by, "repo.remove", r)
	})
}

// WasRemoved reports whether a repository was followed once, and is no longer.
func (s *Store) WasRemoved(ctx context.Context, id string) (bool, error) {
	repos, err := s.repos(ctx, `WHERE r.id = $1 AND r.removed`, id)
	return len(repos) > 0, err
}

// TakeOver gives one repository the names of another. The heir's tags are
// forgotten, so that its next sync finds the skills that it had to skip.
func (s *Store) TakeOver(ctx context.Context, by Actor, heir, from *Repo) error {
	return s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `UPDATE skills SET repo = $1 WHERE repo = $2`, heir.ID, from.ID); err != nil {
			return err
		}
		if _, err := c.ExecContext(ctx, `DELETE FROM tags WHERE repo IN ($1, $2)`, heir.ID, from.ID); err != nil {
			return err
		}
		return c.log(ctx, by, "repo.replace", heir.Namespace, heir.Namespace, heir.URL+" takes the names of "+from.URL)
	})
}

// WebhookSecret returns "" for a repository that has none, or is not followed.
func (s *Store) WebhookSecret(ctx context.Context, id string) (secret string, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT webhook_secret FROM repos WHERE id = $1 AND NOT removed`, id).Scan(&secret)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return secret, err
}

// SetWebhookSecret gives a repository a secret, if it has none or replace is set, and returns the one in force.
func (s *Store) SetWebhookSecret(ctx context.Context, by Actor, r *Repo, offered string, replace bool) (secret string, err error) {
	err = s.write(ctx, func(c *change) error {
		err := c.QueryRowContext(ctx, `UPDATE repos SET webhook_secret = CASE WHEN $3 OR webhook_secret = '' THEN $2 ELSE webhook_secret END
			WHERE id = $1 AND NOT removed RETURNING webhook_secret`, r.ID, offered, replace).Scan(&secret)
		if err != nil || secret != offered {
			return err
		}
		return c.logRepo(ctx, by, "webhook.set", r)
	})
	return secret, err
}

// TagKeys returns the keys of which one must have signed a namespace's tags. With none, any tag will do.
func (s *Store) TagKeys(ctx context.Context, namespace string) (keys []string, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var list []byte
		if err := rows.Scan(&list); err != nil {
			return err
		}
		return json.Unmarshal(list, &keys)
	}, `SELECT tag_keys FROM namespaces WHERE name = $1`, namespace)
	return keys, err
}

// SetTagKeys replaces a namespace's TagKeys. A new namespace is made, private,
// so that the rule can be in force before the first repository comes.
// The audit log names the keys by signers.
func (s *Store) SetTagKeys(ctx context.Context, by Actor, namespace string, keys, signers []string) error {
	return s.write(ctx, func(c *change) error {
		_, err := c.ExecContext(ctx, `INSERT INTO namespaces (name, public, changed, tag_keys) VALUES ($1, FALSE, $2, $3)
			ON CONFLICT (name) DO UPDATE SET tag_keys = excluded.tag_keys`, namespace, c.next(), column(keys))
		if err != nil {
			return err
		}
		return c.log(ctx, by, "namespace.require", namespace, namespace, cmp.Or(strings.Join(signers, " "), "none"))
	})
}

// Renames returns the new name of each renamed skill of a namespace.
func (s *Store) Renames(ctx context.Context, namespace string) (map[string]string, error) {
	renames := map[string]string{}
	return renames, collect(ctx, s, renames, `SELECT name, renamed FROM skills WHERE namespace = $1 AND renamed <> ''`, namespace)
}
