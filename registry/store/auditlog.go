package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// An Actor is who made a change.
type Actor struct{ Name, TokenID string }

// Itself is the actor of what no token asked for, such as a poll's releases.
var Itself = Actor{Name: "registry"}

type actorKey struct{}

// WithActor returns a context in which work is done on an actor's behalf.
func WithActor(ctx context.Context, by Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, by)
}

// ActorOf returns the actor that WithActor set, or Itself.
func ActorOf(ctx context.Context) Actor {
	if by, ok := ctx.Value(actorKey{}).(Actor); ok {
		return by
	}
	return Itself
}

// Record adds to the audit log a change that was made, even if ctx has ended.
// The subject is a namespace, NS/NAME, NS/NAME@VERSION, or "" for the registry.
func (s *Store) Record(ctx context.Context, by Actor, action, subject, detail string) error {
	ctx = context.WithoutCancel(ctx)
	namespace, _, _ := strings.Cut(subject, "/")
	return s.write(ctx, func(c *change) error { return c.log(ctx, by, action, namespace, subject, detail) })
}

func (c *change) log(ctx context.Context, by Actor, action, namespace, subject, detail string) error {
	_, err := c.ExecContext(ctx, `INSERT INTO audit_log (id, happened, actor, token_id, action, namespace, subject, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, c.next(), time.Now().Unix(), by.Name, by.TokenID, action, namespace, subject, detail)
	return err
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
