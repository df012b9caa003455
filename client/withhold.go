package client

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// withhold marks the registry versions that no new resolution may pick: the
// revoked, the yanked, and those younger than min-age.
func (c *catalog) withhold() {
	for name := range c.candidates {
		locked := c.withholdFrom(name)
		// The next best may not be a candidate yet.
		if slices.ContainsFunc(c.candidates[name], func(o *candidate) bool { return o.entry.Registry != "" && o.unusable != "" }) && c.widen(name) {
			locked = c.withholdFrom(name)
		}
		// With nowhere to go, an update leaves a skill where it is, to be warned of or refused as in any install.
		within := c.want(name).Range()
		if locked != nil && !slices.ContainsFunc(c.candidates[name], func(o *candidate) bool { return o.unusable == "" && within.Allows(o.entry.Version) }) {
			locked.unusable = ""
		}
	}
}

// withholdFrom marks the candidates of one skill, and returns the locked one, if any.
func (c *catalog) withholdFrom(name string) (locked *candidate) {
	for _, offer := range c.candidates[name] {
		if offer.entry.Registry == "" {
			continue
		}
		isLocked := slices.ContainsFunc(c.locked.All(name), func(e *lockfile.Entry) bool {
			return e.Registry == offer.entry.Registry && e.Version.Compare(offer.entry.Version) == 0
		})
		if isLocked {
			locked = offer
		}
		switch s := c.statusOf(&offer.entry); {
		case isLocked && !c.unlocked[name]:
		case s.Revoked+offer.status.Revoked != "":
			offer.unusable = "is revoked: " + cmp.Or(s.Revoked, offer.status.Revoked)
		case s.Yanked+offer.status.Yanked != "":
			offer.unusable = "is yanked: " + cmp.Or(s.Yanked, offer.status.Yanked)
		case !isLocked:
			if offer.held = c.tooNew(offer.published); offer.held != "" {
				offer.unusable = "is " + offer.held
			}
		}
	}
	return locked
}

// tooNew says how min-age holds back a version that its registry first saw at this time, if it does.
func (j *job) tooNew(published time.Time) string {
	switch age := j.manifest.MinimumAge(); {
	case age == 0:
	case published.Unix() <= 0:
		return "held back by min-age, since its age is unknown"
	case time.Since(published) < age:
		return "held back by min-age until " + published.Add(age).UTC().Format(time.DateTime+" MST")
	}
	return ""
}

// heldBack returns the best version in a range that only min-age keeps from replacing picked, or nil.
func (c *catalog) heldBack(picked *candidate, within version.Range) *candidate {
	best := picked
	for _, offer := range c.candidates[picked.entry.Name] {
		if offer.held != "" && within.Allows(offer.entry.Version) && isBetter(offer.entry.Version, best.entry.Version) {
			best = offer
		}
	}
	if best == picked {
		return nil
	}
	return best
}

func (c *catalog) warnHeldBack(picked *candidate) {
	name := picked.entry.Name
	if c.isLocked(&picked.entry) && !c.unlocked[name] || c.want(name).Channel() != "" {
		return
	}
	if held := c.heldBack(picked, c.want(name).Range()); held != nil {
		c.warn(fmt.Errorf("%s is %s; using %s", &held.entry, held.held, picked.entry.Version))
	}
}

// refusedIfRevoked makes a conflict that a revocation has a part in the gate's refusal.
func refusedIfRevoked(conflict error) error {
	if slices.ContainsFunc(append(fault.Details(conflict), conflict.Error()), func(line string) bool { return strings.Contains(line, " revoked: ") }) {
		return fault.Refused.New("%w", conflict)
	}
	return conflict
}
