package client

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/bump"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// DiffOptions say what to compare.
type DiffOptions struct {
	Name string
	// Versions are two ranges; or one, to compare the locked version with; or
	// none, to compare the locked version with the installed files.
	Versions []string
	Registry string // a URL to ask instead of the project's source
	Offline  bool
}

// A Diff is how two states of a skill differ.
type Diff struct {
	Name         string             `json:"name"`
	From         string             `json:"from"`
	To           string             `json:"to"` // a version, or "local"
	Dependencies []DependencyChange `json:"dependencies"`
	Files        []diff.File        `json:"files"`
	Bump         bump.Verdict       `json:"bump"`
	Warnings     []Warning          `json:"warnings,omitempty"`
}

// A DependencyChange has the range before and after, or "" where the skill is not needed.
type DependencyChange struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// A diffSide is one of the two states.
type diffSide struct {
	label string
	needs map[string]string
	files artifact.Stream
}

func (s diffSide) release() bump.Release {
	v, _ := version.Parse(s.label) // local edits have none
	return bump.Release{Version: v, Files: s.files, Dependencies: s.needs}
}

// Diff compares two versions of a skill, or one with the local edits. It changes nothing in the project.
func (p *Project) Diff(ctx context.Context, opts DiffOptions) (*Diff, error) {
	j, err := p.begin(ctx, Options{DryRun: true, Offline: opts.Offline})
	if err != nil {
		return nil, err
	}
	defer j.close()
	d := &Diff{Dependencies: []DependencyChange{}}
	locked, err := j.findLocked(opts.Name)
	if err == nil {
		d.Name = locked.Name
	} else if len(opts.Versions) < 2 || !strings.Contains(opts.Name, "/") {
		return nil, err
	} else if d.Name, err = skill.ParseName(opts.Name); err != nil {
		return nil, fault.Usage.New("%w", err)
	}
	sides, err := j.diffSides(ctx, d.Name, locked, opts)
	if err != nil {
		return nil, err
	}
	from, to := sides[0], sides[1]
	names := slices.Concat(slices.Collect(maps.Keys(from.needs)), slices.Collect(maps.Keys(to.needs)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if from.needs[name] != to.needs[name] {
			d.Dependencies = append(d.Dependencies, DependencyChange{name, from.needs[name], to.needs[name]})
		}
	}
	d.From, d.To, d.Warnings = from.label, to.label, j.report.Warnings
	if d.Bump, err = bump.Compare(from.release(), to.release()); err != nil {
		return nil, err
	}
	d.Files, err = diff.Compare(from.files, to.files)
	return d, err
}

func (j *job) diffSides(ctx context.Context, name string, locked *lockfile.Entry, opts DiffOptions) ([]diffSide, error) {
	if len(opts.Versions) == 0 {
		local, err := j.readEdits(ctx, locked)
		if err != nil {
			return nil, err
		}
		return []diffSide{{label: locked.Version.String(), files: local.original}, {label: "local", files: local.edited}}, nil
	}
	var sides []diffSide
	add := func(e *lockfile.Entry) (err error) {
		side := diffSide{label: e.Version.String(), needs: map[string]string{}}
		side.files, err = j.peek(ctx, e, func(a *admitted) error {
			for name, wanted := range a.Config.Dependencies {
				side.needs[name] = cmp.Or(wanted, "*")
			}
			return a.checkFiles()
		})
		sides = append(sides, side)
		return err
	}
	if len(opts.Versions) == 1 {
		if err := add(locked); err != nil {
			return nil, err
		}
	}
	if err := j.visitRegistry(ctx, name, opts.Registry); err != nil {
		return nil, err
	}
	pinned, direct := j.manifest.Dependencies[name]
	for _, typed := range opts.Versions {
		if typed == "latest" {
			typed = ""
		}
		if d := pinned; direct {
			if typed != "" {
				d.Ref = "" // a version is found among the tags, whatever branch the project follows
			}
			j.manifest.Dependencies[name] = d
		}
		within, err := version.ParseRange(typed)
		if err != nil {
			return nil, fault.Usage.New("%w", err)
		}
		// The locked version is at hand, also offline, and its tag may have moved.
		e := locked
		if locked == nil || opts.Registry != "" || locked.Version.String() != strings.TrimPrefix(typed, "v") {
			if e, err = j.findVersion(ctx, name, within); err != nil {
				return nil, err
			}
		}
		if err := add(e); err != nil {
			return nil, err
		}
	}
	return sides, nil
}

// visitRegistry has a job that installs nothing read from the registry at url
// or, if the project has no source for the skill, from the environment's.
func (j *job) visitRegistry(ctx context.Context, name, url string) (err error) {
	own := j.describe(j.sourceFor(name, j.again(name, "").Dependency))
	if own != "" && (url == "" || strings.TrimRight(url, "/") == strings.TrimRight(own, "/")) {
		return nil
	}
	if url = cmp.Or(url, j.Settings.Registry); url == "" {
		return fault.Hint(errors.New("no registry is named"), "give --registry URL, or set SKILLPKG_REGISTRY")
	} else if j.Offline {
		return errNotAtHand(name)
	}
	if j.manifest, err = manifest.Parse(nil); err != nil {
		return err
	}
	if err := j.PinRegistry(ctx, j.manifest, manifest.DefaultRegistry, url, ""); err != nil {
		return err
	}
	j.locked = lockfile.New(nil)
	j.gate, err = gate.New(j.manifest, j.Root)
	return err
}
