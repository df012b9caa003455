package server

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

const maxChannels = 100

func (s *Server) setChannel(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	change, err := decode[api.ChannelChange](c)
	if err != nil {
		return err
	}
	sk, err := skillToChange(ctx, caller, change.Skill)
	if err != nil {
		return err
	}
	change.Skill = sk.Name
	if err := checkChannel(sk, change); err != nil {
		return err
	}
	if err := s.Store.SetChannel(ctx, caller.Actor(), change); err != nil {
		return err
	}
	s.Log.Info("channel changed", "skill", sk.Name, "to", change.Summary())
	c.JSON(http.StatusOK, change)
	return nil
}

func checkChannel(sk *store.Skill, c api.ChannelChange) error {
	old, exists := sk.Channels[c.Name]
	switch {
	case !version.IsChannel(c.Name) || c.Name != strings.ToLower(c.Name) || len(c.Name) > 64 || c.Name == "latest":
		return fault.Invalid.New("%.70q cannot name a channel: use a lower-case word such as stable, other than latest", c.Name)
	case c.Version == "":
		return nil
	case !exists && len(sk.Channels) >= maxChannels:
		return fault.TooLarge.New("%s has %d channels, which is the limit", sk.Name, maxChannels)
	case c.Percent < 0 || c.Percent > 100 || c.Percent > 0 && c.Canary == "":
		return fault.Invalid.New("the percentage must be from 0 to 100, and needs a canary")
	case c.Canary == c.Version:
		return fault.Invalid.New("the canary is the channel's own version")
	}
	for _, number := range []string{c.Version, c.Canary, c.Previous} {
		if number == "" {
			continue
		}
		r, err := releaseOf(sk, number)
		if err != nil {
			return err
		}
		// What the channel has already may stay, so that a bad canary can always be dropped.
		if word, reason := r.Gravest(); r.Withdrawn() && number != c.Previous && number != old.Version {
			return fault.Conflict.New("%s@%s is %s: %s", sk.Name, number, word, reason)
		}
	}
	return nil
}
