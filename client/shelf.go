package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
)

// AgentProfile is the profile of an agent that names none. Unless the manifest
// has one of this name, it sees every skill and runs none.
const AgentProfile = "default"

// A Shelf is the skills that may be handed to an agent.
type Shelf struct {
	Skills   []*Installed // sorted by name
	Warnings []Warning    // why others that the profile sees were left out
	Profile  manifest.Profile
	Registry string // the URL of the project's default one, if any

	root    string // of the project
	leftOut map[*lockfile.Entry]error
	folders func() []string // as skillFolders had them then
	inputs  []string        // the files that decide which skills an agent may have
	stamps  []string        // of those, from before they were used
}

// watch makes the shelf depend on files or folders, which need not exist.
func (s *Shelf) watch(paths ...string) {
	for _, path := range paths {
		s.inputs, s.stamps = append(s.inputs, path), append(s.stamps, stampOf(realPath(path, 0)))
	}
}

// Current reports whether the manifest, the lockfile and the revocation lists
// are still those that the shelf was made from. It looks at no skill's files.
func (s *Shelf) Current() bool {
	return slices.EqualFunc(s.inputs, s.stamps, func(path, stamp string) bool { return stamp != "" && stamp == stampOf(realPath(path, 0)) })
}

// AllCurrent reports whether Verified would give this shelf again. It reads no
// file, and so cannot tell that of a shelf that left a skill out.
func (s *Shelf) AllCurrent(ctx context.Context) bool {
	return len(s.leftOut) == 0 && s.Current() && parallel.Each(ctx, len(s.Skills), func(i int) error {
		if !s.Skills[i].untouched() {
			return errors.New("changed")
		}
		return nil
	}) == nil
}

// stampOf returns "" if it cannot look.
func stampOf(path string) string {
	seen, err := installer.Look(path)
	if err != nil {
		return ""
	}
	return seen.Stamp
}

func meantBy(typed string) func(*lockfile.Entry) bool {
	return func(e *lockfile.Entry) bool {
		return strings.EqualFold(e.Name, typed) || strings.EqualFold(e.Folder(), typed)
	}
}

// Find returns the skill with this full name or folder name. One that the
// profile hides is like one that the project lacks.
func (s *Shelf) Find(typed string) (*Installed, error) {
	isMeant := meantBy(typed)
	for _, installed := range s.Skills {
		if isMeant(installed.Entry) {
			return installed, nil
		}
	}
	for e, why := range s.leftOut {
		if isMeant(e) {
			return nil, why
		}
	}
	var names []string
	for _, installed := range s.Skills {
		names = append(names, installed.Name)
	}
	return nil, hintNames(fault.NotFound.New("there is no installed skill %.200q", typed), typed, names)
}

// Verified returns the installed skills that a profile sees, but for those
// that are edited, revoked or not as the lockfile has them. It uses no
// network. The profile "" is the person at the keyboard, who may run anything.
func (p *Project) Verified(ctx context.Context, profile string) (*Shelf, error) {
	return p.verified(ctx, profile, "")
}

// VerifiedSkill is Verified and Find, but looks at the files of that skill alone.
func (p *Project) VerifiedSkill(ctx context.Context, profile, typed string) (*Installed, error) {
	shelf, err := p.verified(ctx, profile, typed)
	if err != nil {
		return nil, err
	}
	return shelf.Find(typed)
}

func (p *Project) verified(ctx context.Context, profile, only string) (*Shelf, error) {
	shelf := &Shelf{root: p.Root, leftOut: map[*lockfile.Entry]error{}}
	shelf.watch(p.path(manifest.FileName), p.path(lockfile.FileName), p.path(vendoredNotices))
	if dir, err := p.Settings.CacheDir(); err == nil {
		shelf.watch(cache.Open(dir).NoticesDir())
	}
	j, err := p.begin(ctx, Options{DryRun: true, Offline: true})
	if err != nil {
		return nil, err
	}
	defer j.close()
	for _, rule := range j.manifest.Trust {
		if rule.Root != "" {
			shelf.watch(p.localDir(rule.Root))
		}
	}
	rights, known := j.manifest.Profiles[profile]
	if profile == "" {
		rights = manifest.Profile{Run: []string{"*"}}
	} else if !known && profile != AgentProfile {
		return nil, hintNames(fault.NotFound.New("%s has no profile %q", manifest.FileName, profile), profile, slices.Sorted(maps.Keys(j.manifest.Profiles)))
	}
	entries := slices.DeleteFunc(slices.Clone(j.locked.Entries), func(e *lockfile.Entry) bool { return !rights.Sees(e.Name) })
	if i := slices.IndexFunc(entries, meantBy(only)); i >= 0 {
		entries = entries[i : i+1]
	}
	found, failures := make([]*Installed, len(entries)), make([]error, len(entries))
	err = parallel.Each(ctx, len(entries), func(i int) error {
		found[i], failures[i] = j.installed(ctx, entries[i])
		return nil
	})
	shelf.Profile, shelf.Registry = rights, j.manifest.Registries[j.manifest.RegistryFor("")].URL
	dirs, lock := j.dirs, j.locked // so that the job is not kept
	shelf.folders = sync.OnceValue(func() []string { return p.skillFolders(dirs, lock) })
	for i, e := range entries {
		if found[i] != nil {
			found[i].MayRun, found[i].shelf = rights.Runs(e.Name), shelf
			shelf.Skills = append(shelf.Skills, found[i])
		} else if failures[i] != nil {
			shelf.leftOut[e], shelf.Warnings = failures[i], append(shelf.Warnings, Warning{failures[i]})
		}
	}
	return shelf, err
}

// installed returns the first of a skill's folders that is as it should be.
func (j *job) installed(ctx context.Context, e *lockfile.Entry) (*Installed, error) {
	if err := j.refuseRevoked(e); err != nil {
		return nil, err
	}
	paths := j.foldersOf(e)
	if len(paths) == 0 {
		paths = []string{j.localDir(e.Path)} // a local skill that lies where agents look
	}
	why := fault.Hint(fault.NotFound.New("%s is not installed", e), "run `skillpkg install%s`", j.globalFlag())
	for _, path := range paths {
		folder, err := installer.Look(path)
		if err != nil {
			return nil, err
		} else if folder.Empty() {
			continue
		}
		if record := j.workspace.State[path]; record.Stamp == folder.Stamp && record.Pin == j.pin(e, j.locked) {
			return &Installed{Entry: e, Dir: path, files: record.Files, stamp: folder.Stamp}, nil
		}
		// The record does not vouch for the folder, so the artifact must.
		actual, err := folder.Read()
		if err != nil {
			return nil, err
		}
		wanted := actual
		if e.Source().Kind != lockfile.Local || path != j.localDir(e.Path) {
			if wanted, err = j.lockedListing(ctx, e); err != nil {
				return nil, fault.Hint(fmt.Errorf("%s cannot be verified: %w", e, err), "run `skillpkg install%s`", j.globalFlag())
			}
		}
		if edits := wanted.Edits(actual); len(edits) > 0 {
			why = fault.Hint(fault.Detail(fault.Refused.New("%s differs from the lockfile in %s", e, j.relative(path)), describeEdits(edits)...),
				"`skillpkg patch%s %s` keeps your edits, and `skillpkg install%[1]s --force` sets them aside", j.globalFlag(), e.Name)
			continue
		}
		return &Installed{Entry: e, Dir: path, files: wanted, stamp: folder.Stamp}, nil
	}
	return nil, why
}

func (j *job) lockedListing(ctx context.Context, e *lockfile.Entry) (l installer.Listing, err error) {
	f := &fetcher{job: j, use: func(a *admitted) (err error) {
		l, err = j.listing(a)
		return err
	}}
	if err := f.fetch(ctx, []*lockfile.Entry{e}); err != nil {
		return nil, err
	}
	return l, nil
}
