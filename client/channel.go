package client

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// rootRange returns the versions that the manifest allows of a direct
// dependency. On a channel that is one version, and it moves only on update.
func (c *catalog) rootRange(name string) (version.Range, error) {
	d := c.manifest.Dependencies[name]
	if d.Channel() == "" {
		return d.Range(), nil
	}
	if e := c.lockedEntry(name); e != nil && e.Channel == d.Channel() && (!c.unlocked[name] || c.failures[e.Source()] != nil) {
		return version.ParseRange(e.Version.String())
	}
	channel, ok := c.channels[name][d.Channel()]
	if c.Offline {
		return version.Range{}, errNotAtHand("the channel " + name + "@" + d.Channel())
	} else if !ok {
		return version.Range{}, hintNames(fault.NotFound.New("%s has no channel %q", name, d.Channel()), d.Channel(), slices.Sorted(maps.Keys(c.channels[name])))
	}
	if c.Settings.RolloutID == "" && c.manifest.RolloutID == "" {
		c.manifest.RolloutID = rand.Text()
	}
	number := channel.Version
	if v, err := version.Parse(channel.Canary); err == nil && channel.InCanary(cmp.Or(c.Settings.RolloutID, c.manifest.RolloutID), name) {
		// A canary that was yanked, or that min-age holds back, is passed over.
		if canary := c.find(name, v); canary != nil && canary.unusable == "" {
			number = channel.Canary
		}
	}
	return version.ParseRange(number)
}
