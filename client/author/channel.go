package author

import (
	"errors"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// SetChannel returns the channel old moved to next, remembering where it was.
func SetChannel(old, next api.Channel) api.Channel {
	if next.Previous = old.Previous; next.Version != old.Version {
		next.Previous = old.Version
	}
	return next
}

// Promote returns the channel with its canary as the version for everyone.
func Promote(c api.Channel) (api.Channel, error) {
	if c.Canary == "" {
		return c, errors.New("it has no canary to promote")
	}
	return api.Channel{Version: c.Canary, Previous: c.Version}, nil
}

// RollBack returns the channel without its canary or, if it has none, at its previous version.
func RollBack(c api.Channel) (api.Channel, error) {
	switch {
	case c.Canary != "":
		return api.Channel{Version: c.Version, Previous: c.Previous}, nil
	case c.Previous != "":
		return api.Channel{Version: c.Previous}, nil
	}
	return c, fault.Hint(errors.New("it has no canary and no previous version"), "name the version with `skillpkg channel set`")
}
