package api

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// ChannelsPath takes a PUT of a ChannelChange. Channels are read with a skill's versions.
const ChannelsPath = "/api/v1/channels"

// A Channel is a name for a version, and for a newer one on trial.
type Channel struct {
	Version  string `json:"version"`
	Canary   string `json:"canary,omitempty"`
	Percent  int    `json:"percent,omitzero"`   // of projects that get Canary
	Previous string `json:"previous,omitempty"` // what a rollback returns to
}

// InCanary reports whether the project with this rollout id gets the canary.
// Its place among all projects depends on nothing that a rollout changes, so
// raising Percent only ever adds projects. The skill's name is part of it, so
// that the same projects do not go first every time.
func (c Channel) InCanary(rolloutID, skill string) bool {
	sum := sha256.Sum256([]byte(rolloutID + "\x00" + skill))
	return c.Canary != "" && int(binary.BigEndian.Uint64(sum[:])%100) < c.Percent
}

// A ChannelChange gives a channel its whole new state, and so is safe to
// repeat. With no Version it deletes the channel.
type ChannelChange struct {
	Skill string `json:"skill"`
	Name  string `json:"name"`
	Channel
}

// Summary says what the channel becomes, for a log.
func (c ChannelChange) Summary() string {
	switch {
	case c.Version == "":
		return c.Name + " removed"
	case c.Canary != "":
		return fmt.Sprintf("%s = %s, %s for %d%%", c.Name, c.Version, c.Canary, c.Percent)
	}
	return c.Name + " = " + c.Version
}
