package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// InstallOptions say what to add to the manifest before installing.
type InstallOptions struct {
	Options
	Specs []string // such as "finance/summary@^2"
	As    string   // the name to install the one new skill under
}

// Install adds any specs to the manifest, and makes the lockfile and the
// agents' folders match it. If it fails, all three are as they were.
func (p *Project) Install(ctx context.Context, opts InstallOptions) (*Report, error) {
	if opts.As != "" && len(opts.Specs) != 1 {
		return nil, fault.Usage.New("--as needs exactly one skill to rename")
	}
	if opts.Frozen && len(opts.Specs) > 0 {
		return nil, fault.Usage.New("--frozen cannot add skills, since that changes the lockfile")
	}
	return p.run(ctx, opts.Options, func(j *job) error {
		for _, spec := range opts.Specs {
			if err := j.add(spec, opts.As); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *job) add(spec, as string) error {
	typed, wanted, _ := strings.Cut(spec, "@")
	name, err := skill.ParseName(typed)
	if err != nil {
		return fault.Usage.New("%w", err)
	}
	if _, err := version.ParseRange(wanted); err != nil {
		return fault.Usage.New("%s: %w", name, err)
	}
	d, known := j.manifest.Dependencies[name]
	if wanted != "" {
		d.Version = wanted
	} else if !known {
		j.narrow = append(j.narrow, name)
	}
	if as != "" {
		if d.As, err = skill.NormalizeName(as); err != nil {
			return fault.Usage.New("%w", fmt.Errorf("--as: %w", err))
		}
	}
	j.manifest.Dependencies[name] = d
	j.eager = append(j.eager, name)
	return nil
}

// Vendor installs, and writes every locked artifact with its signatures to
// the vendor folder, mending one that is damaged.
func (p *Project) Vendor(ctx context.Context, opts Options) (*Report, error) {
	return p.run(ctx, opts, func(j *job) error {
		j.revendor = true
		return nil
	})
}
