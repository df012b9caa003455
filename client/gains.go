package client

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/capability"
)

// A gainCheck stops updates that can do more than the versions they replace.
// It goes by files alone, and never by what a source says of them.
type gainCheck struct {
	*job
	lock *lockfile.Lock
	// bringers has, for each skill that is new to the project, the update that brings it in.
	bringers func() map[string]*lockfile.Entry

	mu            sync.Mutex
	before, after map[string]capability.Set
}

func (j *job) newGainCheck(lock *lockfile.Lock) *gainCheck {
	g := &gainCheck{job: j, lock: lock, before: map[string]capability.Set{}, after: map[string]capability.Set{}}
	g.bringers = sync.OnceValue(g.findBringers)
	return g
}

// findBringers closes a way round: an update could leave its hook to a new dependency.
func (g *gainCheck) findBringers() map[string]*lockfile.Entry {
	bringers := map[string]*lockfile.Entry{}
	var follow func(e, update *lockfile.Entry)
	follow = func(e, update *lockfile.Entry) {
		for _, name := range e.Dependencies {
			if _, direct := g.manifest.Dependencies[name]; !direct && g.locked.Get(name) == nil && bringers[name] == nil {
				bringers[name] = update
				follow(g.lock.Get(name), update)
			}
		}
	}
	for _, e := range g.lock.Entries {
		if g.locked.Get(e.Name) != nil && e.Source().Kind != lockfile.Local {
			follow(e, e)
		}
	}
	return bringers
}

// see notes what an incoming artifact can do. Local skills are the project's own.
func (g *gainCheck) see(a *admitted) error {
	olds := g.locked.All(a.entry.Name)
	if a.entry.Source().Kind == lockfile.Local || len(olds) == 0 && g.bringers()[a.entry.Name] == nil ||
		slices.ContainsFunc(olds, func(old *lockfile.Entry) bool { return old.Content == a.Layer.Digest }) {
		return nil
	}
	return g.note(g.after, a)
}

func (g *gainCheck) note(into map[string]capability.Set, a *admitted) error {
	set, err := capability.OfLayer(a.copy.OpenLayer(), a.Layer.Digest, a.Folder)
	if err == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		into[a.entry.Name] = set
	}
	return err
}

// finish asks for acceptance of what was gained. It runs after the downloads,
// since a source serves one caller at a time.
func (g *gainCheck) finish(ctx context.Context) {
	g.loadOutgoing(ctx)
	for name, after := range g.after {
		e, old := g.lock.Get(name), g.locked.Get(name)
		before, known := g.before[name]
		gain := capability.Gained(before, after)
		var what string
		switch {
		case len(gain.Powers) == 0:
			if known && len(gain.Informs) > 0 {
				g.warn(fmt.Errorf("%s names new hosts: %s", e, strings.Join(gain.Informs.Details(capability.Host), ", ")))
			}
			continue
		case old == nil:
			what = fmt.Sprintf("comes with %s, and can run code or has permissions", g.bringers()[name])
		case known:
			what = "can do more than " + old.Version.String() + " could"
		default:
			what = "can run code or has permissions, and " + old.Version.String() + " is not there to compare with"
		}
		var lines []string
		for _, c := range slices.Concat(gain.Powers, gain.Informs) {
			lines = append(lines, "+ "+audit.Visible(c.String()))
		}
		g.requireAcceptance(e, what, lines...)
	}
}

// loadOutgoing tries the cache or vendor folder, then an installed folder that
// is the locked content, then the source, and last any installed folder.
func (g *gainCheck) loadOutgoing(ctx context.Context) {
	f := &fetcher{job: g.job, gate: g.formerGate, refused: func(*lockfile.Entry, error) {}}
	f.use = func(a *admitted) error { return g.note(g.before, a) }
	f.total = len(g.after)
	var lacking []*lockfile.Entry
	for name, after := range g.after {
		old := g.locked.Get(name)
		if old == nil {
			continue
		}
		if found, err := f.useStored(old); found && err == nil || g.useInstalled(old, true) {
			continue
		}
		if len(capability.Gained(nil, after).Powers) > 0 {
			lacking = append(lacking, old)
		}
	}
	if len(lacking) > 0 && !g.Offline {
		_ = f.download(ctx, lacking) // what it fails to get is dealt with below
	}
	for _, old := range lacking {
		if _, ok := g.before[old.Name]; !ok {
			g.useInstalled(old, false)
		}
	}
}

func (g *gainCheck) useInstalled(old *lockfile.Entry, exact bool) bool {
	for _, path := range g.foldersOf(old) {
		folder, err := installer.Look(path)
		if err != nil || folder.Empty() {
			continue
		}
		files, err := folder.Files(nil)
		if err != nil {
			continue
		}
		if layer, err := artifact.WriteLayer(io.Discard, old.BareName(), files); err != nil || exact && layer.Digest != old.Content {
			continue
		}
		if set, err := capability.Of(files); err == nil {
			g.before[old.Name] = set
			return true
		}
	}
	return false
}
