package client

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// AgentProfile is the profile of an agent that names none. Unless the manifest
// has one of this name, it sees every skill and runs none.
const AgentProfile = "default"

// An Installed skill lies in Dir exactly as it passed the gate.
type Installed struct {
	*lockfile.Entry
	Dir    string
	MayRun bool // as far as the profile goes

	files installer.Listing
}

// Files returns the slash-separated paths of the skill's files, sorted.
func (s *Installed) Files() []string {
	paths := make([]string, len(s.files))
	for i, f := range s.files {
		paths[i] = f.Path
	}
	return paths
}

// ReadFile returns one of Files, if it still has the content that was verified.
// Any other path is a fault.NotFound.
func (s *Installed) ReadFile(path string) ([]byte, error) {
	i := slices.IndexFunc(s.files, func(f installer.FileSum) bool { return f.Path == path && f.Sum != "" })
	if i < 0 {
		return nil, fault.NotFound.New("%s has no file %.200q", s.Name, path)
	}
	data, err := os.ReadFile(filepath.Join(s.Dir, path))
	if err != nil || artifact.DigestOf(data).Hex() != s.files[i].Sum {
		return nil, fault.Refused.New("%s: %s has changed since it was verified", s.Name, path)
	}
	return data, nil
}

// Doc reads the skill's SKILL.md.
func (s *Installed) Doc() (*skill.Doc, error) {
	data, err := s.ReadFile(skill.DocFile)
	if err != nil {
		return nil, err
	}
	return skill.Parse(data, s.Folder())
}

// A Shelf is the skills that may be handed to an agent.
type Shelf struct {
	Skills   []*Installed // sorted by name
	Warnings []Warning    // why others that the profile sees were left out

	leftOut map[*lockfile.Entry]error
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
	var names []string
	for _, installed := range s.Skills {
		if isMeant(installed.Entry) {
			return installed, nil
		}
		names = append(names, installed.Name)
	}
	for e, why := range s.leftOut {
		if isMeant(e) {
			return nil, why
		}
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
	j, err := p.begin(ctx, Options{DryRun: true, Offline: true})
	if err != nil {
		return nil, err
	}
	defer j.close()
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
	shelf := &Shelf{leftOut: map[*lockfile.Entry]error{}}
	for i, e := range entries {
		if found[i] != nil {
			found[i].MayRun = rights.Runs(e.Name)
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
			return &Installed{Entry: e, Dir: path, files: record.Files}, nil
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
		return &Installed{Entry: e, Dir: path, files: wanted}, nil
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

// Usage returns the project's log of what agents did with its skills.
func (p *Project) Usage() usage.Log { return usage.In(p.path(installer.DirName)) }
