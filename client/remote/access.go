package remote

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// WhoAmI returns what the registry knows of the client's token.
func (c *Client) WhoAmI(ctx context.Context) (token api.Token, err error) {
	err = c.Call(ctx, http.MethodGet, api.WhoAmIPath, nil, &token)
	return token, err
}

// CreateToken returns a new token, with the only copy of its secret.
func (c *Client) CreateToken(ctx context.Context, request api.NewToken) (token api.IssuedToken, err error) {
	err = c.callOnce(ctx, http.MethodPost, api.TokensPath, request, &token)
	return token, err
}

// Tokens returns the tokens that the client's may manage.
func (c *Client) Tokens(ctx context.Context) (tokens []api.Token, err error) {
	err = c.Call(ctx, http.MethodGet, api.TokensPath, nil, &tokens)
	return tokens, err
}

// RevokeToken ends the token with this name or id.
func (c *Client) RevokeToken(ctx context.Context, which string) (token api.Token, err error) {
	err = c.callOnce(ctx, http.MethodDelete, api.TokensPath+"/"+url.PathEscape(which), nil, &token)
	return token, err
}

// Namespaces returns the namespaces that the client may read.
func (c *Client) Namespaces(ctx context.Context) (namespaces []api.Namespace, err error) {
	err = c.Call(ctx, http.MethodGet, api.NamespacesPath, nil, &namespaces)
	return namespaces, err
}

// CreateNamespace makes an empty namespace.
func (c *Client) CreateNamespace(ctx context.Context, name string, public bool) (n api.Namespace, err error) {
	err = c.callOnce(ctx, http.MethodPost, api.NamespacesPath, api.Namespace{Name: name, Public: public}, &n)
	return n, err
}

// ChangeNamespace changes a namespace's settings.
func (c *Client) ChangeNamespace(ctx context.Context, name string, change api.NamespaceChange) (n api.Namespace, err error) {
	err = c.Call(ctx, http.MethodPatch, api.NamespacesPath+"/"+url.PathEscape(name), change, &n)
	return n, err
}

// AuditLog returns a page of the audit log.
func (c *Client) AuditLog(ctx context.Context, q api.LogQuery) (page api.LogPage, err error) {
	query := url.Values{
		"namespace": {q.Namespace}, "actor": {q.Actor}, "action": {q.Action}, "subject": {q.Subject},
		"since": {q.Since.UTC().Format(time.RFC3339)}, "before": {strconv.FormatInt(q.Before, 10)}, "limit": {strconv.Itoa(q.Limit)},
	}
	err = c.Call(ctx, http.MethodGet, api.LogPath+"?"+query.Encode(), nil, &page)
	return page, err
}
