package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/store"
)

const (
	secretPrefix  = "skpg_" // for secret scanners
	maxNameLength = 64
	maxNamespaces = 100
	maxLifeYears  = 100
)

// Token returns the caller's own token.
func (c Caller) Token() (*api.Token, error) {
	if c.Anonymous() {
		return nil, fault.Unauthorized.New("the caller is anonymous")
	}
	return c.token, nil
}

// requireAdminOf returns an error unless the caller is an admin in each of the namespaces.
func (c Caller) requireAdminOf(namespaces []string) error {
	for _, namespace := range namespaces {
		if err := c.RequireNamespaceAdmin(namespace); err != nil {
			return err
		}
	}
	return nil
}

// CreateToken makes a token that has no right the caller lacks, and does not outlive the caller's.
func (c Caller) CreateToken(ctx context.Context, request api.NewToken) (*api.IssuedToken, error) {
	if err := c.RequireSomewhere(api.Admin); err != nil {
		return nil, err
	}
	if err := checkTokenName(request.Name); err != nil {
		return nil, err
	}
	grant, err := parseGrant(request.Grant)
	if err != nil {
		return nil, err
	}
	if err := c.requireAdminOf(grant.Namespaces); err != nil {
		return nil, err
	}
	t := api.Token{
		ID: strings.ToLower(rand.Text()[:12]), Name: request.Name, Grant: grant,
		Created: time.Now().UTC().Truncate(time.Second), CreatedBy: c.token.Name, Expires: c.token.Expires,
	}
	if request.ExpiresIn < 0 || request.ExpiresIn > maxLifeYears*365*24*3600 {
		return nil, fault.Invalid.New("a token's life must be between a second and %d years", maxLifeYears)
	} else if request.ExpiresIn > 0 {
		t.Expires = t.Created.Add(time.Duration(request.ExpiresIn) * time.Second)
	}
	if own := c.token.Expires; !own.IsZero() && t.Expires.After(own) {
		return nil, fault.Hint(fault.Forbidden.New("the token %s expires at %s, and cannot make one that outlives it", c.token.Name, own.Format(time.RFC3339)),
			"leave out --expires, and both end together")
	}
	secret := secretPrefix + rand.Text() + rand.Text()
	return &api.IssuedToken{Token: t, Secret: secret}, c.store.AddToken(ctx, c.Actor(), &t, secret)
}

func checkTokenName(name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	plain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	odd := func(r rune) bool { return !plain(r) && !unicode.IsMark(r) && !strings.ContainsRune("._-@+", r) }
	switch {
	case !plain(first) || strings.ContainsFunc(name, odd) || utf8.RuneCountInString(name) > maxNameLength:
		return fault.Hint(fault.Invalid.New("%.100q is not a token's name", name),
			"use up to %d letters, digits and . _ - @ +, as in finance-ci", maxNameLength)
	case strings.EqualFold(name, owner.Name) || strings.EqualFold(name, store.Itself.Name):
		return fault.Invalid.New("the name %s is the registry's own in the audit log", name)
	}
	return nil
}

// parseGrant checks a grant, and returns its one spelling.
func parseGrant(typed api.Grant) (g api.Grant, err error) {
	if g.Role = api.Role(strings.ToLower(string(typed.Role))); !g.Role.Valid() {
		return g, fault.Invalid.New("%.40q is not a role: the roles are read, publish and admin", typed.Role)
	}
	if n := len(typed.Namespaces); n == 0 || n > maxNamespaces {
		return g, fault.Invalid.New("a token needs 1 to %d namespaces, or * for all", maxNamespaces)
	}
	for _, namespace := range typed.Namespaces {
		if namespace = strings.TrimSpace(namespace); namespace != api.AllNamespaces {
			if namespace, err = skill.ParseNamespace(namespace); err != nil {
				return g, err
			}
		}
		g.Namespaces = append(g.Namespaces, namespace)
	}
	slices.Sort(g.Namespaces)
	if g.Namespaces = slices.Compact(g.Namespaces); len(g.Namespaces) > 1 && slices.Contains(g.Namespaces, api.AllNamespaces) {
		return g, fault.Invalid.New("* is all namespaces, and cannot stand beside others")
	}
	return g, nil
}

// Tokens returns, by name, the tokens that the caller manages: those with no right that the caller lacks.
func (c Caller) Tokens() ([]*api.Token, error) {
	if err := c.RequireSomewhere(api.Admin); err != nil {
		return nil, err
	}
	tokens := append([]*api.Token{}, c.store.Tokens()...)
	tokens = slices.DeleteFunc(tokens, func(t *api.Token) bool { return c.requireAdminOf(t.Namespaces) != nil })
	slices.SortFunc(tokens, func(a, b *api.Token) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return tokens, nil
}

// RevokeToken ends the token with this id or name. It is one that the caller manages, or their own.
func (c Caller) RevokeToken(ctx context.Context, which string) (*api.Token, error) {
	tokens, err := c.Tokens()
	if err != nil {
		if c.Anonymous() || which != c.token.ID && which != c.token.Name {
			return nil, err
		}
		tokens = []*api.Token{c.token}
	}
	if i := slices.IndexFunc(tokens, func(t *api.Token) bool { return t.ID == which }); i >= 0 {
		tokens = tokens[i : i+1] // so that no name can shield an id
	} else {
		tokens = slices.DeleteFunc(tokens, func(t *api.Token) bool { return t.Name != which })
	}
	switch {
	case which == owner.Name:
		return nil, fault.Hint(fault.Invalid.New("%s is a file of the registry's", which), "to replace it, delete it from the data folder and restart")
	case len(tokens) == 0:
		// Not repeated: it may be a secret, pasted in place of the name.
		return nil, fault.Hint(fault.NotFound.New("no token that you manage has that name or id"), "see `skillpkg token list`")
	case len(tokens) > 1:
		return nil, fault.Hint(fault.Conflict.New("%d tokens are named %s", len(tokens), which), "give the id from `skillpkg token list`")
	}
	return tokens[0], c.store.RevokeToken(ctx, c.Actor(), tokens[0])
}
