package remote

import (
	"context"
	"net/http"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Channels returns a skill's channels.
func (c *Client) Channels(ctx context.Context, skill string) (map[string]api.Channel, error) {
	answer, err := c.Versions(ctx, []string{skill})
	if err != nil {
		return nil, err
	}
	for _, s := range answer.Skills {
		if s.Name == skill {
			return s.Channels, nil
		}
	}
	return nil, c.HintToken(fault.NotFound.New("%s: not found in the registry %s", skill, c.URL))
}

// SetChannel gives a channel its new state.
func (c *Client) SetChannel(ctx context.Context, change api.ChannelChange) error {
	return c.Call(ctx, http.MethodPut, api.ChannelsPath, change, nil)
}
