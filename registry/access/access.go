// Package access decides who a caller is and what they may do.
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
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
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

// owner is the token in the data folder, which no request can revoke.
var owner = &api.Token{Name: "admin.token", Grant: api.Grant{Role: api.Admin, Namespaces: []string{api.AllNamespaces}}}

// Identify returns the holder of a token; of "", an anonymous caller.
func (g *Guard) Identify(secret string) (Caller, error) {
	if secret == "" {
		return Caller{store: g.store}, nil
	}
	if sum := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(sum[:], g.admin[:]) == 1 {
		return Caller{g.store, owner}, nil
	}
	var err error
	switch token := g.store.Token(secret); {
	case token == nil:
		err = fault.Unauthorized.New("the registry does not know this token, or has revoked it")
	case token.Expired():
		err = fault.Unauthorized.New("the token %s expired at %s", token.Name, token.Expires.Format(time.RFC3339))
	default:
		return Caller{g.store, token}, nil
	}
	err = fault.Hint(err, "give another to `skillpkg login`, or in SKILLPKG_TOKEN")
	return Caller{}, fault.Hint(err, "public namespaces need none: run `skillpkg logout`, or unset SKILLPKG_TOKEN")
}

// A Caller is the store as one person may see it.
type Caller struct {
	store *store.Store
	token *api.Token // nil if anonymous
}

// Anonymous reports whether the caller sent no token.
func (c Caller) Anonymous() bool { return c.token == nil }

// Has reports whether the caller's token has a role in a namespace.
func (c Caller) Has(role api.Role, namespace string) bool {
	return c.token != nil && c.token.Allows(role, namespace)
}

// CanRead is the one rule of who reads what.
func (c Caller) CanRead(namespace string) bool {
	return c.Has(api.Read, namespace) || c.store.Public(namespace)
}

// RequirePublish returns an error unless the caller may publish in a namespace.
func (c Caller) RequirePublish(namespace string) error { return c.require(api.Publish, namespace) }

// RequireNamespaceAdmin returns an error unless the caller may manage a namespace.
func (c Caller) RequireNamespaceAdmin(namespace string) error { return c.require(api.Admin, namespace) }

// RequireAdmin returns an error unless the caller may manage the whole registry.
func (c Caller) RequireAdmin() error { return c.require(api.Admin, api.AllNamespaces) }

// RequireSomewhere returns an error unless the caller has a role in some namespace.
func (c Caller) RequireSomewhere(role api.Role) error {
	if c.Anonymous() {
		return c.require(role, api.AllNamespaces)
	}
	return c.require(role, c.token.Namespaces[0]) // a token has one role in all of them
}

// require looks at the token alone, so its answer cannot tell what exists.
func (c Caller) require(role api.Role, namespace string) error {
	switch {
	case c.Has(role, namespace):
		return nil
	case c.Anonymous():
		return fault.Unauthorized.New("this needs a token with the %s role, and none was sent", role)
	}
	needed := api.Grant{Role: role, Namespaces: []string{namespace}}
	return fault.Hint(fault.Forbidden.New("this needs the role %s, and the token %s has %s", needed, c.token.Name, c.token.Grant),
		"ask an admin for a token with that role, and give it to `skillpkg login`")
}

// Actor is the caller as the audit log names them.
func (c Caller) Actor() store.Actor {
	if c.Anonymous() {
		return store.Actor{Name: "anonymous"}
	}
	return store.Actor{Name: c.token.Name, TokenID: c.token.ID}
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

// Lists returns the lists of those of the named skills that exist.
func (c Caller) Lists(ctx context.Context, names []string) (map[string]*store.List, error) {
	return c.store.Lists(ctx, slices.DeleteFunc(slices.Clone(names), c.hidden))
}

// Names returns the name of every skill, in no set order.
func (c Caller) Names() []string { return slices.DeleteFunc(c.store.Names(), c.hidden) }

// Namespaces returns every namespace, in no set order.
func (c Caller) Namespaces() []string {
	return slices.DeleteFunc(c.store.Namespaces(), func(namespace string) bool { return !c.CanRead(namespace) })
}
