package client

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A candidate is one version that a source offers.
type candidate struct {
	entry    lockfile.Entry    // as far as it is known
	needs    map[string]string // its dependencies, with their ranges
	leftOut  []index.Problem   // files that could not be packed
	unusable string            // why it may not be picked

	status    api.Status // as its registry lists it
	published time.Time  // when its registry first saw it
	held      string     // how min-age holds it back

	// A pending candidate's needs are unknown. Reading every tag of a git
	// repository would fetch its whole history, so only picked ones are loaded.
	pending bool
	locked  bool // entry is the lockfile's, so its artifact may be at hand
	// siblings are the needs that come from the candidate's own source.
	siblings map[string]manifest.Dependency
}

// A catalog is the candidates that one resolution has heard of.
type catalog struct {
	*job
	candidates map[string][]*candidate
	whyMissing map[string]func() error           // for a name with no candidates
	inherited  map[string]manifest.Dependency    // the sources of siblings
	channels   map[string]map[string]api.Channel // by skill
	shortlists map[string]shortlist
	// failures, if not nil, collects the errors of sources, which then offer only what is locked.
	failures map[lockfile.Source]error
}

func (j *job) newCatalog() *catalog {
	return &catalog{job: j, candidates: map[string][]*candidate{}, whyMissing: map[string]func() error{}, inherited: map[string]manifest.Dependency{},
		shortlists: map[string]shortlist{}, channels: map[string]map[string]api.Channel{}}
}

// want returns what says where a skill comes from.
func (c *catalog) want(name string) manifest.Dependency {
	if d, ok := c.manifest.Dependencies[name]; ok {
		return d
	}
	return c.inherited[name]
}

func (c *catalog) sourceOf(name string) lockfile.Source { return c.sourceFor(name, c.want(name)) }

// lockedEntry returns the locked version of a skill, if that is still one the manifest allows.
func (c *catalog) lockedEntry(name string) *lockfile.Entry {
	for _, e := range c.locked.All(name) {
		if d := c.want(name); c.suits(e, d) && d.Range().Allows(e.Version) {
			return e
		}
	}
	return nil
}

func (c *catalog) find(name string, v version.Version) *candidate {
	for _, offer := range c.candidates[name] {
		if offer.entry.Version.String() == v.String() {
			return offer
		}
	}
	return nil
}

// allNeeds yields each skill with each one that some version of it is known to need, perhaps many times.
func (c *catalog) allNeeds() iter.Seq2[string, string] {
	return func(yield func(name, needed string) bool) {
		for name, offers := range c.candidates {
			for _, needed := range c.shortlists[name].needs {
				if !yield(name, needed) {
					return
				}
			}
			for _, offer := range offers {
				for needed := range offer.needs {
					if !yield(name, needed) {
						return
					}
				}
			}
		}
	}
}

// listAll lists names, and all that their loaded candidates may need.
func (c *catalog) listAll(ctx context.Context, names []string) error {
	for {
		unlisted := map[string]bool{}
		for _, name := range names {
			unlisted[name] = true
		}
		for _, needed := range c.allNeeds() {
			unlisted[needed] = true
		}
		maps.DeleteFunc(unlisted, func(name string, _ bool) bool { _, listed := c.candidates[name]; return listed })
		if len(unlisted) == 0 {
			return nil
		}
		err := bySource(slices.Sorted(maps.Keys(unlisted)), c.sourceOf, func(from lockfile.Source, names []string) error {
			return c.list(ctx, from, names)
		})
		if err != nil {
			return err
		}
	}
}

func (c *catalog) list(ctx context.Context, from lockfile.Source, names []string) error {
	if names = c.offerPinned(names); len(names) == 0 {
		return nil
	}
	// A git or OCI source is left in peace while all that comes from it stays locked.
	lazy := from.Kind == lockfile.Git || from.Kind == lockfile.OCI
	_, contacted := c.sources[from]
	ask := !lazy || !c.Offline && (contacted || slices.ContainsFunc(names, func(name string) bool { return c.unlocked[name] || c.lockedEntry(name) == nil }))
	if ask {
		s, err := c.source(from)
		if err == nil {
			err = s.list(ctx, c, names)
		}
		if err != nil && (c.failures == nil || ctx.Err() != nil) {
			return err
		} else if err != nil {
			c.failures[from] = err
		}
	}
	for _, name := range names {
		if e := c.lockedEntry(name); e != nil && (lazy || c.failures[from] != nil) {
			c.offerLocked(e, c.failures[from] == nil)
		}
		if len(c.candidates[name]) == 0 && c.whyMissing[name] == nil {
			c.candidates[name], c.whyMissing[name] = nil, func() error { return errNotAtHand(name) }
		}
		for _, offer := range c.candidates[name] {
			c.inherit(offer)
		}
	}
	return nil
}

// offerLocked puts a locked entry in the place of whatever its source now has under that version.
func (c *catalog) offerLocked(e *lockfile.Entry, readRanges bool) {
	offer := &candidate{entry: *e, locked: true, pending: readRanges && len(e.Dependencies) > 0}
	if !readRanges {
		c.setLockedNeeds(offer, nil)
	}
	if listed := c.find(e.Name, e.Version); listed != nil {
		if c.unlocked[e.Name] && e.Tag != "" && (e.Digest != listed.entry.Digest || e.Git != "" && e.Commit != listed.entry.Commit) {
			c.warnMoved(e)
		}
		*listed = *offer
	} else if !c.unlocked[e.Name] || len(c.candidates[e.Name]) == 0 || !e.Version.IsSnapshot() {
		c.candidates[e.Name] = append(c.candidates[e.Name], offer)
	}
}

func (c *catalog) setLockedNeeds(offer *candidate, ranges map[string]string) {
	offer.pending, offer.needs, offer.siblings = false, map[string]string{}, map[string]manifest.Dependency{}
	for _, name := range offer.entry.Dependencies {
		offer.needs[name] = ranges[name]
		if e := c.locked.Get(name); e != nil && offer.entry.Source().HasSibling(e.Source()) {
			offer.siblings[name] = siblingOf(&offer.entry, e.OCI)
		}
	}
}

// siblingOf returns the source of a skill that comes along with e. oci is the sibling's own repository, if any.
func siblingOf(e *lockfile.Entry, oci string) manifest.Dependency {
	if oci != "" {
		return manifest.Dependency{OCI: oci}
	}
	return manifest.Dependency{Git: e.Git, Ref: e.Ref, TagPrefix: e.TagPrefix}
}

// inherit gives a candidate's siblings their source, unless they have one.
func (c *catalog) inherit(offer *candidate) {
	for name, d := range offer.siblings {
		if _, direct := c.manifest.Dependencies[name]; !direct && c.inherited[name].FromRegistry() {
			c.inherited[name] = d
			delete(c.candidates, name)
			delete(c.whyMissing, name)
			delete(c.shortlists, name)
		}
	}
}

// load completes the pending ones among picked, and reports whether there were any.
func (c *catalog) load(ctx context.Context, picked []*candidate) (bool, error) {
	var fresh []*candidate
	var entries []*lockfile.Entry
	locked := map[*lockfile.Entry]*candidate{}
	for _, offer := range picked {
		if offer.pending && offer.locked {
			entries, locked[&offer.entry] = append(entries, &offer.entry), offer
		} else if offer.pending {
			fresh = append(fresh, offer)
		}
	}
	f := &fetcher{job: c.job, use: func(a *admitted) error {
		c.setLockedNeeds(locked[a.entry], a.Config.Dependencies)
		// Without the patch, which may have changed since the entry was locked.
		return a.checkFiles()
	}}
	if err := f.fetch(ctx, entries); err != nil {
		return false, err
	}
	err := bySource(fresh, func(offer *candidate) lockfile.Source { return offer.entry.Source() }, func(from lockfile.Source, offers []*candidate) error {
		s, err := c.source(from)
		if err != nil {
			return err
		}
		return s.load(ctx, c, offers)
	})
	for _, offer := range picked {
		for _, loaded := range c.candidates[offer.entry.Name] {
			c.inherit(loaded)
		}
	}
	return len(fresh)+len(entries) > 0, err
}

// newest returns the best usable candidate of each name within a range, or nil.
func (c *catalog) newest(ctx context.Context, names []string, within version.Range) ([]*candidate, error) {
	for {
		best := make([]*candidate, len(names))
		for i, name := range names {
			for _, offer := range c.candidates[name] {
				if offer.unusable == "" && within.Allows(offer.entry.Version) && (best[i] == nil || isBetter(offer.entry.Version, best[i].entry.Version)) {
					best[i] = offer
				}
			}
		}
		again, err := c.load(ctx, slices.DeleteFunc(slices.Clone(best), func(offer *candidate) bool { return offer == nil }))
		if err != nil || !again {
			return best, err
		}
	}
}

// isBetter reports whether a is preferred to b when either will do.
func isBetter(a, b version.Version) bool {
	return a.Compare(b) != 0 && version.Latest([]version.Version{a, b}).Compare(a) == 0
}
