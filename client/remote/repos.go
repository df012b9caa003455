package remote

import (
	"context"
	"net/http"

	"github.com/skillpkg/skillpkg/internal/api"
)

// patient returns c without its time-out, for a route that is silent while it
// works. A quick question comes first, so that a registry that hangs is still
// found out; the registry bounds its own fetches.
func (c *Client) patient(ctx context.Context) (*Client, error) {
	patient := *c
	patient.Timeout = 0
	_, err := c.Keys(ctx)
	return &patient, err
}

// AddRepo has the registry follow a repository, and waits for its first sync.
func (c *Client) AddRepo(ctx context.Context, request api.AddRepo) (*api.SyncReport, error) {
	c, err := c.patient(ctx)
	if err != nil {
		return nil, err
	}
	var report api.SyncReport
	return &report, c.Call(ctx, http.MethodPost, api.ReposPath, request, &report)
}

// Sync waits for a sync of a namespace's repositories; of "", of all.
func (c *Client) Sync(ctx context.Context, namespace string) (reports []api.SyncReport, err error) {
	if c, err = c.patient(ctx); err != nil {
		return nil, err
	}
	err = c.Call(ctx, http.MethodPost, api.SyncPath, api.SyncRequest{Namespace: namespace}, &reports)
	return reports, err
}

// Repos returns the repositories that the registry follows.
func (c *Client) Repos(ctx context.Context) (repos []api.Repo, err error) {
	err = c.Call(ctx, http.MethodGet, api.ReposPath, nil, &repos)
	return repos, err
}
