package store

import (
	"context"
	"database/sql"

	"github.com/skillpkg/skillpkg/internal/api"
)

// SetChannel stores a channel or, if it has no version, deletes it.
func (s *Store) SetChannel(ctx context.Context, by Actor, to api.ChannelChange) error {
	return s.write(ctx, func(c *change) error {
		if err := c.touch(ctx, to.Skill); err != nil {
			return err
		}
		if err := c.logSkill(ctx, by, "channel.set", to.Skill, "", to.Summary()); err != nil {
			return err
		}
		_, err := c.ExecContext(ctx, `DELETE FROM channels WHERE skill = $1 AND name = $2`, to.Skill, to.Name)
		if err == nil && to.Version != "" {
			_, err = c.ExecContext(ctx, `INSERT INTO channels (skill, name, version, canary, percent, previous) VALUES ($1, $2, $3, $4, $5, $6)`,
				to.Skill, to.Name, to.Version, to.Canary, to.Percent, to.Previous)
		}
		return err
	})
}

func (s *Store) loadChannels(ctx context.Context, lists map[string]*List, in string, names []any) error {
	return s.each(ctx, func(rows *sql.Rows) error {
		var c api.ChannelChange
		err := rows.Scan(&c.Skill, &c.Name, &c.Version, &c.Canary, &c.Percent, &c.Previous)
		if l := lists[c.Skill]; l != nil {
			if l.Channels == nil {
				l.Channels = map[string]api.Channel{}
			}
			l.Channels[c.Name] = c.Channel
		}
		return err
	}, `SELECT skill, name, version, canary, percent, previous FROM channels WHERE skill `+in, names...)
}
