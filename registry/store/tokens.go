package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// A keyring holds every token that is not revoked, so that no request queries for one.
type keyring struct {
	mu     sync.RWMutex
	byHash map[string]*api.Token
}

// hashOf needs no salt or stretching: a secret is long and random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// refreshTokens applies the changes after cursor.
func (s *Store) refreshTokens(ctx context.Context, cursor int64) error {
	k := &s.keyring
	return s.each(ctx, func(rows *sql.Rows) error {
		var t api.Token
		var hash, namespaces string
		var created, expires int64
		var revoked bool
		if err := rows.Scan(&hash, &t.ID, &t.Name, &t.Role, &namespaces, &created, &t.CreatedBy, &expires, &revoked); err != nil {
			return err
		}
		t.Namespaces, t.Created = strings.Fields(namespaces), time.Unix(created, 0).UTC()
		if expires != 0 {
			t.Expires = time.Unix(expires, 0).UTC()
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.byHash == nil {
			k.byHash = map[string]*api.Token{}
		}
		if k.byHash[hash] = &t; revoked {
			delete(k.byHash, hash)
		}
		return nil
	}, `SELECT hash, id, name, role, namespaces, created, created_by, expires, revoked FROM tokens WHERE changed > $1`, cursor)
}

// Token returns the token with this secret, even if expired, or nil. Do not change it.
func (s *Store) Token(secret string) *api.Token {
	hash := hashOf(secret)
	t := s.keyring.find(hash)
	if t == nil && s.at.Shared() {
		s.CatchUp() // another replica may have just made it
		t = s.keyring.find(hash)
	}
	return t
}

func (k *keyring) find(hash string) *api.Token {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.byHash[hash]
}

// Tokens returns every token that is not revoked, in no set order. Do not change them.
func (s *Store) Tokens() []*api.Token {
	s.keyring.mu.RLock()
	defer s.keyring.mu.RUnlock()
	return slices.Collect(maps.Values(s.keyring.byHash))
}

// AddToken keeps a token, with the hash of its secret.
func (s *Store) AddToken(ctx context.Context, by Actor, t *api.Token, secret string) error {
	return s.write(ctx, func(c *change) error {
		_, err := c.ExecContext(ctx, `INSERT INTO tokens (id, hash, name, role, namespaces, created, created_by, expires, revoked, changed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, FALSE, $9)`,
			t.ID, hashOf(secret), t.Name, string(t.Role), strings.Join(t.Namespaces, " "), t.Created.Unix(), t.CreatedBy, max(0, t.Expires.Unix()), c.next())
		if err != nil {
			return err
		}
		return c.logToken(ctx, by, "token.create", t)
	})
}

// RevokeToken ends a token for good.
func (s *Store) RevokeToken(ctx context.Context, by Actor, t *api.Token) error {
	return s.write(ctx, func(c *change) error {
		if _, err := c.ExecContext(ctx, `UPDATE tokens SET revoked = TRUE, changed = $2 WHERE id = $1`, t.ID, c.next()); err != nil {
			return err
		}
		return c.logToken(ctx, by, "token.revoke", t)
	})
}

// logToken makes an entry in each of the token's namespaces, and none of them names the others.
func (c *change) logToken(ctx context.Context, by Actor, action string, t *api.Token) error {
	for _, namespace := range t.Namespaces {
		detail := "id " + t.ID + ", " + api.Grant{Role: t.Role, Namespaces: []string{namespace}}.String()
		if !t.Expires.IsZero() {
			detail += ", until " + t.Expires.Format(time.RFC3339)
		}
		if namespace == api.AllNamespaces {
			namespace = ""
		}
		if err := c.log(ctx, by, action, namespace, t.Name, detail); err != nil {
			return err
		}
	}
	return nil
}
