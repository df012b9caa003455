package client

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// InstallOptions say what to add to the manifest before installing.
type InstallOptions struct {
	Options
	Specs         []string // such as "finance/summary@^2"; see package spec
	Skills        []string // of a repository or folder, the skills to take
	All           bool     // take them all
	As            string   // the name to install the one new skill under
	TagPrefix     string   // the one tag scheme to follow in a repository
	AllowUnsigned bool     // accept git and OCI skills that nobody vouches for
	Agents        []string // agents to add
}

// Install adds any specs to the manifest, and makes the lockfile and the
// agents' folders match it. If it fails, all three are as they were.
func (p *Project) Install(ctx context.Context, opts InstallOptions) (*Report, error) {
	switch {
	case opts.As != "" && len(opts.Specs) != 1:
		return nil, fault.Usage.New("--as needs exactly one skill to rename")
	case len(opts.Specs) == 0 && (opts.All || len(opts.Skills) > 0 || opts.TagPrefix != ""):
		return nil, fault.Usage.New("--skill, --all and --tag-prefix need a repository or folder to choose from")
	case opts.Frozen && (len(opts.Specs)+len(opts.Agents) > 0 || opts.AllowUnsigned):
		return nil, fault.Usage.New("--frozen installs what is locked, and cannot change %s", manifest.FileName)
	}
	report, err := p.run(ctx, opts.Options, func(j *job) (err error) {
		if len(opts.Agents) > 0 {
			if !j.manifestFile.exists {
				j.manifest.Agents = nil
			}
			j.keepAgents(j.manifest)
			if err := addAgents(j.manifest, opts.Agents); err != nil {
				return err
			}
			if j.dirs, err = j.agentDirs(j.manifest); err != nil {
				return err
			}
		}
		specs, err := j.parseSpecs(opts.Specs)
		if err != nil {
			return err
		}
		for _, s := range specs {
			if err := j.add(ctx, s, opts); err != nil {
				return err
			}
		}
		if j.strict = len(opts.Specs) > 0; j.strict {
			j.allowUnsigned(j.eager, opts.AllowUnsigned)
		} else if opts.AllowUnsigned {
			j.allowUnsigned(j.manifest.Names(), true)
		}
		return nil
	})
	return report, hintFolder(err, opts.Specs)
}

// allowUnsigned marks the named git and OCI dependencies as unsigned, if that
// is granted or the user agrees. Otherwise the gate will speak.
func (j *job) allowUnsigned(names []string, granted bool) {
	answers := map[lockfile.Source]bool{}
	for _, name := range names {
		d := j.manifest.Dependencies[name]
		from := j.sourceFor(name, d)
		if d.Unsigned || from.Kind != lockfile.Git && from.Kind != lockfile.OCI {
			continue
		}
		if _, asked := answers[from]; !asked {
			answers[from] = granted || j.manifest.RuleFor(name) == "" && j.confirmUnsigned(from.Location)
		}
		d.Unsigned = answers[from]
		j.manifest.Dependencies[name] = d
	}
}

func (j *job) confirmUnsigned(location string) bool {
	return j.Asker != nil && j.Asker.Confirm(fmt.Sprintf("No signature that you trust covers %s. Install from it anyway?", location))
}

// Vendor installs, and writes every locked artifact with its signatures to
// the vendor folder, mending one that is damaged.
func (p *Project) Vendor(ctx context.Context, opts Options) (*Report, error) {
	return p.run(ctx, opts, func(j *job) error {
		j.revendor = true
		return nil
	})
}

// UpdateOptions say what to update.
type UpdateOptions struct {
	Options
	Names  []string // all, if none
	Latest bool     // go past the manifest's ranges, and rewrite them
}

// Update moves the named skills to their newest versions, and others only as far as that requires.
func (p *Project) Update(ctx context.Context, opts UpdateOptions) (*Report, error) {
	return p.run(ctx, opts.Options, func(j *job) error {
		names := j.knownNames()
		if len(opts.Names) > 0 {
			var err error
			if names, err = j.findAll(opts.Names); err != nil {
				return err
			}
			j.eager = names
		}
		j.strict = true
		for _, name := range names {
			j.unlocked[name] = true
			if d := j.manifest.Dependencies[name]; opts.Latest && d.Version != "" && d.Channel() == "" {
				j.narrow[name], d.Version = d.Version, ""
				j.manifest.Dependencies[name] = d
			}
		}
		return nil
	})
}

// Remove takes skills out of the manifest, and removes them with the dependencies that nothing else needs.
func (p *Project) Remove(ctx context.Context, typed []string, opts Options) (*Report, error) {
	return p.run(ctx, opts, func(j *job) error {
		names, err := j.findAll(typed)
		if err != nil {
			return err
		}
		for _, name := range names {
			if _, direct := j.manifest.Dependencies[name]; !direct {
				return fault.Hint(fmt.Errorf("%s is not in %s; it is there because other skills need it", name, manifest.FileName), "`skillpkg why %s` shows which", name)
			}
		}
		for _, name := range names {
			delete(j.manifest.Dependencies, name)
		}
		j.strict, j.removed = true, names
		return nil
	})
}

// knownNames returns the skills of the manifest and of the lockfile.
func (j *job) knownNames() []string {
	names := slices.Collect(maps.Keys(j.manifest.Dependencies))
	for _, e := range j.locked.Entries {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (j *job) findAll(typed []string) ([]string, error) {
	names, known := make([]string, len(typed)), j.knownNames()
	for i, t := range typed {
		var err error
		if names[i], err = j.findAmong(known, t); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// findName returns the project's skill that a person means by its full name or its folder's.
func (j *job) findName(typed string) (string, error) {
	return j.findAmong(j.knownNames(), typed)
}

func (j *job) findAmong(known []string, typed string) (string, error) {
	if name, err := skill.ParseName(typed); err == nil && slices.Contains(known, name) {
		return name, nil
	}
	folders := make([]string, len(known))
	for i, name := range known {
		folders[i] = (&lockfile.Entry{Name: name, As: j.manifest.Dependencies[name].As}).Folder()
		if strings.EqualFold(folders[i], typed) {
			return name, nil
		}
	}
	err := fault.NotFound.New("the project has no skill %q", typed)
	_, bare := skill.Split(typed)
	if near, ok := text.Nearest(typed, known); ok {
		return "", fault.Hint(err, "did you mean %s?", near)
	} else if near, ok := text.Nearest(bare, folders); ok {
		return "", fault.Hint(err, "did you mean %s?", known[slices.Index(folders, near)])
	}
	return "", fault.Hint(err, "`skillpkg list` shows what it has")
}
