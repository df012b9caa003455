package access

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// DescribeNamespaces returns, by name, the namespaces that the caller may read.
func (c Caller) DescribeNamespaces(ctx context.Context) ([]api.Namespace, error) {
	all, err := c.store.DescribeNamespaces(ctx)
	all = slices.DeleteFunc(all, func(n api.Namespace) bool { return !c.CanRead(n.Name) })
	slices.SortFunc(all, func(a, b api.Namespace) int { return cmp.Compare(a.Name, b.Name) })
	return all, err
}

// managed returns a namespace's one spelling, if the caller is its admin.
func (c Caller) managed(typed string) (string, error) {
	name, err := skill.ParseNamespace(typed)
	if err != nil {
		return "", err
	}
	return name, c.RequireNamespaceAdmin(name)
}

// CreateNamespace makes an empty namespace.
func (c Caller) CreateNamespace(ctx context.Context, typed string, public bool) (api.Namespace, error) {
	name, err := c.managed(typed)
	if err != nil {
		return api.Namespace{}, err
	}
	return api.Namespace{Name: name, Public: public}, c.store.CreateNamespace(ctx, c.Actor(), name, public)
}

// ChangeNamespace changes a namespace's settings, and returns it.
func (c Caller) ChangeNamespace(ctx context.Context, typed string, change api.NamespaceChange) (api.Namespace, error) {
	name, err := c.managed(typed)
	if err == nil && change.Public != nil {
		err = c.store.SetPublic(ctx, c.Actor(), name, *change.Public)
	}
	if err != nil {
		return api.Namespace{}, err
	}
	all, err := c.store.DescribeNamespaces(ctx)
	if i := slices.IndexFunc(all, func(n api.Namespace) bool { return n.Name == name }); i >= 0 {
		return all[i], err
	}
	return api.Namespace{}, cmp.Or(err, fault.NotFound.New("it has no namespace %s", name))
}

// The sizes of a page of the audit log.
const (
	defaultLogPage = 50
	maxLogPage     = 1000
)

// AuditLog returns a page of what happened in the namespaces that the caller manages.
func (c Caller) AuditLog(ctx context.Context, q api.LogQuery) (api.LogPage, error) {
	if err := c.RequireSomewhere(api.Admin); err != nil {
		return api.LogPage{}, err
	}
	if q.Limit = cmp.Or(q.Limit, defaultLogPage); q.Limit < 0 || q.Limit > maxLogPage {
		return api.LogPage{}, fault.Invalid.New("a page of the log has 1 to %d entries, not %d", maxLogPage, q.Limit)
	}
	namespaces := c.token.Namespaces
	if q.Namespace != "" {
		name, err := c.managed(q.Namespace)
		if err != nil {
			return api.LogPage{}, err
		}
		namespaces = []string{name}
	} else if c.Has(api.Admin, api.AllNamespaces) {
		namespaces = nil
	}
	return c.store.AuditLog(ctx, q, namespaces)
}
