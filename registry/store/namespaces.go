package store

import (
	"context"
	"database/sql"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// CreateNamespace makes a namespace that does not exist.
func (s *Store) CreateNamespace(ctx context.Context, by Actor, name string, public bool) error {
	exists := fault.Hint(fault.Conflict.New("namespace %s exists", name), "to change who may read it: `skillpkg namespace set %s --private`, or --public", name)
	return s.saveNamespace(ctx, by, "namespace.create", name, public, exists,
		`INSERT INTO namespaces (name, public, changed, declared) VALUES ($1, $2, $3, TRUE) ON CONFLICT DO NOTHING`)
}

// SetPublic changes who may read a namespace.
func (s *Store) SetPublic(ctx context.Context, by Actor, name string, public bool) error {
	missing := fault.Hint(fault.NotFound.New("it has no namespace %s", name), "make it with `skillpkg namespace create %s`", name)
	return s.saveNamespace(ctx, by, "namespace.set", name, public, missing,
		`UPDATE namespaces SET public = $2, changed = $3, declared = TRUE WHERE name = $1`)
}

func (s *Store) saveNamespace(ctx context.Context, by Actor, action, name string, public bool, noRow error, statement string) error {
	return s.write(ctx, func(c *change) error {
		if saved, err := c.affects(ctx, statement, name, public, c.next()); err != nil {
			return err
		} else if !saved {
			return noRow
		}
		return c.log(ctx, by, action, name, name, api.Visibility(public))
	})
}

// DescribeNamespaces returns every namespace, in no set order.
func (s *Store) DescribeNamespaces(ctx context.Context) ([]api.Namespace, error) {
	all := []api.Namespace{}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var n api.Namespace
		err := rows.Scan(&n.Name, &n.Public, &n.Skills)
		all = append(all, n)
		return err
	}, `SELECT n.name, n.public, COALESCE(s.skills, 0) FROM namespaces n
		LEFT JOIN (SELECT namespace, COUNT(*) AS skills FROM skills GROUP BY namespace) s ON s.namespace = n.name`)
	return all, err
}
