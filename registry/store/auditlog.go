package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// An Actor is who made a change.
type Actor struct{ Name, TokenID string }

// Itself is the actor of what no token asked for, such as a poll's releases.
var Itself = Actor{Name: "registry"}

// log is the only way into the audit log, so that an entry is stored with its
// change or not at all. An action is NOUN.VERB. The detail must hold no secret.
func (c *change) log(ctx context.Context, by Actor, action, namespace, subject, detail string) error {
	_, err := c.ExecContext(ctx, `INSERT INTO audit_log (id, happened, actor, token_id, action, namespace, subject, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, c.next(), time.Now().Unix(), by.Name, by.TokenID, action, namespace, subject, detail)
	return err
}

// logSkill logs a change to a skill or, unless number is empty, to one of its versions.
func (c *change) logSkill(ctx context.Context, by Actor, action, name, number, detail string) error {
	namespace, _ := skill.Split(name)
	if number != "" {
		name += "@" + number
	}
	return c.log(ctx, by, action, namespace, name, detail)
}

// logRepo logs a change to a repository, whose URL has no credentials.
func (c *change) logRepo(ctx context.Context, by Actor, action string, r *Repo, more ...string) error {
	return c.log(ctx, by, action, r.Namespace, r.Namespace, strings.Join(append([]string{r.URL}, more...), ", "))
}

func (c *change) logSettings(ctx context.Context, r *Repo, how RepoChange) error {
	action, details := "repo.set", []string{api.Visibility(r.Public)}
	if how.IsNew {
		action = "repo.add"
	}
	if r.Snapshots {
		details = append(details, "snapshots")
	}
	if r.TagPrefix != "" {
		details = append(details, fmt.Sprintf("tag prefix %q", r.TagPrefix))
	}
	if how.HasCredentials {
		details = append(details, "new credentials")
	}
	return c.logRepo(ctx, how.By, action, r, details...)
}

// maxLogged is how many versions an entry names; a publication may have thousands.
const maxLogged = 20

// logPublication logs what was published or archived, if anything.
func (c *change) logPublication(ctx context.Context, p *Publication, kept map[int]artifact.Digest) error {
	var changes []string
	for i, r := range p.Releases {
		if _, passedOver := kept[i]; !passedOver {
			changes = append(changes, r.Name+"@"+r.Version.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Archived)) {
		if p.Archived[name] {
			changes = append(changes, name+" archived")
		}
	}
	if more := len(changes) - maxLogged; more > 0 {
		changes = append(changes[:maxLogged], fmt.Sprintf("and %d more", more))
	} else if changes == nil {
		return nil
	}
	return c.log(ctx, Itself, "repo.sync", p.Repo.Namespace, p.Repo.Namespace, strings.Join(changes, ", ")+" from "+p.Repo.URL)
}

// AuditLog returns a page of the entries that q picks. Unless namespaces is
// nil, they are of those alone. q.Limit must be set.
func (s *Store) AuditLog(ctx context.Context, q api.LogQuery, namespaces []string) (api.LogPage, error) {
	var args []any
	arg := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	// SUBSTR, since LIKE ignores case in SQLite only.
	wholeOrBefore := func(column, value, mark string) string {
		return "(" + column + " = " + arg(value) + " OR SUBSTR(" + column + ", 1, " + strconv.Itoa(len([]rune(value))+1) + ") = " + arg(value+mark) + ")"
	}
	where := []string{"happened >= " + arg(q.Since.Unix())}
	if namespaces != nil {
		var list []string
		for _, namespace := range namespaces {
			list = append(list, arg(namespace))
		}
		where = append(where, "namespace IN ("+strings.Join(list, ", ")+")")
	}
	if q.Actor != "" {
		where = append(where, arg(q.Actor)+" IN (actor, token_id)")
	}
	if q.Action != "" {
		where = append(where, wholeOrBefore("action", q.Action, "."))
	}
	if q.Subject != "" {
		where = append(where, wholeOrBefore("subject", q.Subject, "@"))
	}
	if q.Before != 0 {
		where = append(where, "id < "+arg(q.Before))
	}
	query := `SELECT id, happened, actor, token_id, action, namespace, subject, detail FROM audit_log WHERE ` +
		strings.Join(where, " AND ") + ` ORDER BY id DESC LIMIT ` + arg(q.Limit+1)
	page := api.LogPage{Entries: []api.LogEntry{}}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var e api.LogEntry
		var happened int64
		err := rows.Scan(&e.ID, &happened, &e.Actor, &e.TokenID, &e.Action, &e.Namespace, &e.Subject, &e.Detail)
		e.Time = time.Unix(happened, 0).UTC()
		page.Entries = append(page.Entries, e)
		return err
	}, query, args...)
	if len(page.Entries) > q.Limit {
		page.Entries, page.Next = page.Entries[:q.Limit], page.Entries[q.Limit-1].ID
	}
	return page, err
}
