package client

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// An Outdated skill has a newer version.
type Outdated struct {
	Name    string `json:"name"`
	Version string `json:"version"` // the locked one
	Wanted  string `json:"wanted"`  // what update would pick
	Latest  string `json:"latest"`  // the newest, whatever the ranges
	// Notes say that the locked version is withdrawn, or that a newer one is held back.
	Notes []string `json:"notes,omitempty"`
}

// Outdated asks every source for newer versions. failures has an error for
// each source that could not tell, whose skills are then not listed.
func (p *Project) Outdated(ctx context.Context) (outdated []Outdated, failures []error, err error) {
	j, err := p.begin(ctx, Options{DryRun: true})
	if err != nil {
		return nil, nil, err
	}
	defer j.close()
	for _, name := range j.knownNames() {
		j.unlocked[name] = true
	}
	c := j.newCatalog()
	c.failures = map[lockfile.Source]error{}
	picked, err := c.pick(ctx)
	for _, from := range slices.SortedFunc(maps.Keys(c.failures), lockfile.Source.Compare) {
		failures = append(failures, fmt.Errorf("cannot check the skills from %s: %w", j.describe(from), c.failures[from]))
	}
	if err != nil {
		return nil, failures, err
	}
	picked = slices.DeleteFunc(picked, func(offer *candidate) bool {
		return j.locked.Get(offer.entry.Name) == nil || offer.entry.Source().Kind == lockfile.Local
	})
	names := make([]string, len(picked))
	for i, offer := range picked {
		names[i] = offer.entry.Name
	}
	latest, err := c.newest(ctx, names, version.Range{})
	if err != nil {
		return nil, failures, err
	}
	outdated = []Outdated{}
	for i, wanted := range picked {
		now := j.locked.Get(wanted.entry.Name)
		// Every commit makes a new snapshot, also of the skills that it leaves alone.
		isNew := func(e lockfile.Entry) bool {
			return e.Version.Compare(now.Version) != 0 && (!e.Version.IsSnapshot() || e.Content != now.Content)
		}
		if latest[i] == nil || !isBetter(latest[i].entry.Version, wanted.entry.Version) {
			latest[i] = wanted
		}
		var notes []string
		if s := j.statusOf(now); s.Withdrawn() {
			word, reason := s.Gravest()
			notes = append(notes, fmt.Sprintf("%s is %s: %s", now.Version, word, reason))
		}
		if name := j.statusOf(now).Renamed; name != "" {
			notes = append(notes, "renamed to "+name)
		}
		if held := c.heldBack(wanted, version.Range{}); held != nil {
			notes = append(notes, fmt.Sprintf("%s is %s", held.entry.Version, held.held))
		}
		if isNew(wanted.entry) || isNew(latest[i].entry) || notes != nil {
			outdated = append(outdated, Outdated{now.Name, now.Version.String(), wanted.entry.Version.String(), latest[i].entry.Version.String(), notes})
		}
	}
	return outdated, failures, nil
}
