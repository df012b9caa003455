package access

import (
	"context"

	"github.com/skillpkg/skillpkg/registry/store"
)

// Recent returns releases, last published first.
func (c Caller) Recent(ctx context.Context, q store.RecentQuery) ([]store.RecentRelease, error) {
	return c.store.Recent(ctx, q, c.CanRead)
}

// NamespaceCounts returns the namespaces that have a skill to show, by name.
func (c Caller) NamespaceCounts(ctx context.Context) ([]store.NamespaceCount, error) {
	return c.store.NamespaceCounts(ctx, c.CanRead)
}

// Dependents returns, by name, the skills whose latest version needs the named one.
func (c Caller) Dependents(ctx context.Context, name string) ([]store.Dependent, error) {
	if sk, err := c.Skill(ctx, name); sk == nil {
		return nil, err
	}
	return c.store.Dependents(ctx, name, c.CanRead)
}

// Downloads returns a skill's downloads, with those of the last days one by
// one. It is the zero value if there is no such skill.
func (c Caller) Downloads(ctx context.Context, name string, days int) (store.Downloads, error) {
	sk, err := c.Skill(ctx, name)
	if sk == nil {
		return store.Downloads{}, err
	}
	return c.store.Downloads(ctx, sk, days)
}
