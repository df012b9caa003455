package remote

import (
	"context"
	"net/http"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
)

// noticesTimeout is short, since the caller has a copy to fall back on.
const noticesTimeout = 2 * time.Second

// Notices returns the notices of namespaces. It makes one short try.
func (c *Client) Notices(ctx context.Context, namespaces []string) (answer api.NoticesByNamespace, err error) {
	hasty := *c
	if c.Timeout == 0 || c.Timeout > noticesTimeout {
		hasty.Timeout = noticesTimeout
	}
	err = hasty.exchangeJSON(ctx, http.MethodPost, api.NoticesPath, api.NoticesRequest{Namespaces: namespaces}, &answer)
	return answer, err
}

// SetStatus yanks, revokes or deprecates a version.
func (c *Client) SetStatus(ctx context.Context, change api.StatusChange) (*api.StatusReport, error) {
	var report api.StatusReport
	return &report, c.Call(ctx, http.MethodPost, api.StatusPath, change, &report)
}
