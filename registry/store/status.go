package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// SetStatus records the reason for an action on a release; an empty one undoes
// the action. A revocation, once made, never changes.
func (s *Store) SetStatus(ctx context.Context, by Actor, r *Release, action api.Action, reason string) (now api.Status, err error) {
	var set string
	switch action {
	case api.Yank:
		set = `yanked = $3`
	case api.Deprecate:
		set = `deprecated = $3`
	case api.Revoke:
		set = `revoked = CASE WHEN revoked = '' THEN $3 ELSE revoked END`
	default:
		return now, fault.Invalid.New("the action %.40q is none of yank, revoke and deprecate", action)
	}
	name, number := r.skill.Name, r.Version.String()
	namespace, _ := skill.Split(name)
	verb := string(action)
	if reason == "" {
		verb = "un" + verb
	}
	err = s.write(ctx, func(c *change) error {
		_, err := c.ExecContext(ctx, `INSERT INTO statuses (skill, version, namespace) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, name, number, namespace)
		if err != nil {
			return err
		}
		if err := c.touch(ctx, name); err != nil {
			return err
		}
		if err := c.logSkill(ctx, by, "version."+verb, name, number, reason); err != nil {
			return err
		}
		return c.QueryRowContext(ctx, `UPDATE statuses SET `+set+` WHERE skill = $1 AND version = $2 RETURNING revoked, yanked, deprecated`,
			name, number, reason).Scan(&now.Revoked, &now.Yanked, &now.Deprecated)
	})
	return now, err
}

// A Marked release has a status.
type Marked struct {
	Name, Version string
	Digest        artifact.Digest
	api.Status
}

// Marked returns the releases of a namespace that are not in good standing, in a set order.
func (s *Store) Marked(ctx context.Context, namespace string) (marked []Marked, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var m Marked
		err := rows.Scan(&m.Name, &m.Version, &m.Digest, &m.Revoked, &m.Yanked, &m.Deprecated)
		if m.Status != (api.Status{}) {
			marked = append(marked, m)
		}
		return err
	}, `SELECT t.skill, t.version, r.digest, t.revoked, t.yanked, t.deprecated
		FROM statuses t JOIN releases r ON r.skill = t.skill AND r.version = t.version
		WHERE t.namespace = $1 ORDER BY t.skill, t.version`, namespace)
	return marked, err
}

// SameContent returns name@version of each release that has r's files and is not revoked.
func (s *Store) SameContent(ctx context.Context, r *Release) (same []string, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var name, number string
		err := rows.Scan(&name, &number)
		same = append(same, name+"@"+number)
		return err
	}, `SELECT r.skill, r.version FROM releases r LEFT JOIN statuses t ON t.skill = r.skill AND t.version = r.version
		WHERE r.layer = $1 AND COALESCE(t.revoked, '') = '' ORDER BY r.skill, r.version`, string(r.Layer))
	return same, err
}

func (s *Store) loadStatuses(ctx context.Context, lists map[string]*List, in string, names []any) error {
	return s.each(ctx, func(rows *sql.Rows) error {
		var m Marked
		err := rows.Scan(&m.Name, &m.Version, &m.Revoked, &m.Yanked, &m.Deprecated)
		if l := lists[m.Name]; l != nil && m.Status != (api.Status{}) {
			if l.Statuses == nil {
				l.Statuses = map[string]api.Status{}
			}
			l.Statuses[m.Version] = m.Status
		}
		return err
	}, `SELECT skill, version, revoked, yanked, deprecated FROM statuses WHERE skill `+in, names...)
}

// skipWithdrawn moves each update whose version is withdrawn to the newest
// that is not. A skill with none left counts as archived.
func (s *Store) skipWithdrawn(ctx context.Context, updates []Update) error {
	var names []string
	err := s.each(ctx, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	}, `SELECT s.name FROM skills s JOIN statuses t ON t.skill = s.name AND t.version = s.latest
		WHERE s.changed BETWEEN $1 AND $2 AND (t.revoked <> '' OR t.yanked <> '')`, updates[0].Number, updates[len(updates)-1].Number)
	if err != nil || len(names) == 0 {
		return err
	}
	// Past the cache, which may not have heard of these changes yet.
	lists, err := s.loadLists(ctx, names)
	if err != nil {
		return err
	}
	for i, u := range updates {
		if lists[u.Name] == nil {
			continue
		}
		r := lists[u.Name].Latest()
		head, err := s.Head(ctx, r)
		if err != nil {
			return err
		}
		u = Update{Number: u.Number, Name: u.Name, Archived: u.Archived || r.Withdrawn(), Version: r.Version.String()}
		u.Signed = proof.Signer(head.Referrers) != ""
		// As in Updates, one damaged row must not hold up every later change.
		_ = json.Unmarshal(head.Config, &u.Config)
		if u.Content, err = s.Content(ctx, r); err != nil && u.Content.Doc == nil {
			return err
		}
		updates[i] = u
	}
	return nil
}
