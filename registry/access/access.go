// Package access decides who a caller is and what they may read.
//
// Handlers get skills only from a Caller, to whom a skill that they may not
// read is the same as a skill that does not exist.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry/store"
)

// A Guard turns tokens into callers.
type Guard struct {
	store *store.Store
	admin [sha256.Size]byte
}

// NewGuard returns a guard that knows the admin token.
func NewGuard(s *store.Store, adminToken string) *Guard {
	return &Guard{s, sha256.Sum256([]byte(adminToken))}
}

// Identify returns the holder of a token; of "", an anonymous caller.
func (g *Guard) Identify(token string) (Caller, error) {
	if token == "" {
		return Caller{store: g.store}, nil
	}
	if sum := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(sum[:], g.admin[:]) == 1 {
		return Caller{store: g.store, admin: true}, nil
	}
	return Caller{}, fault.Hint(fault.Unauthorized.New("the registry does not know this token"),
		"check SKILLPKG_TOKEN, or unset it to read public namespaces")
}

// A Caller is the store as one person may see it.
type Caller struct {
	store *store.Store
	admin bool
}

// CanRead is the one rule of who reads what.
func (c Caller) CanRead(namespace string) bool { return c.admin || c.store.Public(namespace) }

// Anonymous reports whether the caller sent no token.
func (c Caller) Anonymous() bool { return !c.admin }

// RequireAdmin returns an error unless the caller may manage the registry.
func (c Caller) RequireAdmin() error {
	if c.admin {
		return nil
	}
	return fault.Hint(fault.Unauthorized.New("this needs the registry's admin token, and none was sent"),
		"set SKILLPKG_TOKEN to the content of admin.token in the registry's data folder")
}

func (c Caller) hidden(name string) bool {
	namespace, _, _ := strings.Cut(name, "/")
	return !c.CanRead(namespace)
}

// Skill returns the skill of this name, or nil.
func (c Caller) Skill(ctx context.Context, name string) (*store.Skill, error) {
	if c.hidden(name) {
		return nil, nil
	}
	return c.store.Skill(ctx, name)
}

// Skills returns those of the named skills that exist.
func (c Caller) Skills(ctx context.Context, names []string) (map[string]*store.Skill, error) {
	return c.store.Skills(ctx, slices.DeleteFunc(slices.Clone(names), c.hidden))
}

// Names returns the name of every skill, in no set order.
func (c Caller) Names() []string { return slices.DeleteFunc(c.store.Names(), c.hidden) }

// Namespaces returns every namespace, in no set order.
func (c Caller) Namespaces() []string {
	return slices.DeleteFunc(c.store.Namespaces(), func(namespace string) bool { return !c.CanRead(namespace) })
}

// RequirePublish returns an error unless the caller may publish in a namespace.
func (c Caller) RequirePublish(string) error { return c.RequireAdmin() }
