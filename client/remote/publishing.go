package remote

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skillpkg/skillpkg/internal/api"
)

// RemoveRepo has the registry stop following a repository.
func (c *Client) RemoveRepo(ctx context.Context, ref api.RepoRef) (*api.Repo, error) {
	var repo api.Repo
	return &repo, c.callOnce(ctx, http.MethodPost, api.RemoveRepoPath, ref, &repo)
}

// Webhook returns a repository's webhook.
func (c *Client) Webhook(ctx context.Context, request api.WebhookRequest) (*api.Webhook, error) {
	var hook api.Webhook
	return &hook, c.Call(ctx, http.MethodPost, api.WebhookPath, request, &hook)
}

// Progress describes a repository, once for each readable namespace that follows it.
func (c *Client) Progress(ctx context.Context, request api.ProgressRequest) (all []api.Progress, err error) {
	if request.Sync {
		if c, err = c.patient(ctx); err != nil {
			return nil, err
		}
	}
	err = c.Call(ctx, http.MethodPost, api.ProgressPath, request, &all)
	return all, err
}

// TagKeys returns the keys that must sign a namespace's tags, after setting them to replacement unless that is nil.
func (c *Client) TagKeys(ctx context.Context, namespace string, replacement *api.TagKeys) (*api.TagKeys, error) {
	var rule api.TagKeys
	path := api.TagKeysPath + "/" + url.PathEscape(namespace)
	if replacement == nil {
		return &rule, c.Call(ctx, http.MethodGet, path, nil, &rule)
	}
	return &rule, c.Call(ctx, http.MethodPut, path, replacement, &rule)
}
