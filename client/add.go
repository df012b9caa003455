package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/spec"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// An addition is a dependency that a spec asks for.
type addition struct {
	name string
	manifest.Dependency
}

// parseSpecs reads all specs before any is fetched. A skill of the project may go by its folder's name.
func (j *job) parseSpecs(typed []string) (specs []spec.Spec, err error) {
	for _, one := range typed {
		word, _, _ := strings.Cut(one, "@")
		bare, _ := skill.NormalizeName(word)
		if bare != "" && strings.EqualFold(bare, word) && !strings.ContainsAny(one, "/:") {
			name, err := j.findName(word)
			switch {
			case len(specs) > 0 && specs[len(specs)-1].Kind == spec.Git:
				return nil, fault.Hint(fault.Usage.New("%q names no source", word), "to take it from the repository, write --skill %s", word)
			case err != nil:
				return nil, fault.Hint(fault.Usage.New("%q is not a skill's full name, such as finance/summary", word),
					"find that with `skillpkg search%s %s`; for a repository, write github.com/OWNER/REPO", j.globalFlag(), word)
			}
			one = name + one[len(word):]
		}
		s, err := spec.Parse(one)
		if err != nil {
			return nil, err
		}
		specs = append(specs, s)
	}
	return specs, nil
}

// hintFolder points out a folder that was typed without ./, and so taken for a name.
func hintFolder(err error, typed []string) error {
	if kind := fault.KindOf(err); kind != fault.NotFound && kind != fault.Usage {
		return err
	}
	for _, one := range typed {
		if s, _ := spec.Parse(one); s.Kind == spec.Registry && strings.Count(one, "/") < 2 && exists(one) {
			return fault.Hint(err, "for the folder here, write ./%s", one)
		}
	}
	return err
}

// add enters what a spec names in the manifest.
func (j *job) add(ctx context.Context, s spec.Spec, opts InstallOptions) (err error) {
	latest := strings.EqualFold(s.Range, "latest")
	if latest {
		s.Range = ""
	}
	if s.Kind != spec.Registry && version.IsChannel(s.Range) {
		return fault.Usage.New("only a registry has channels, such as %q", s.Range)
	}
	var additions []addition
	switch s.Kind {
	case spec.Registry:
		if len(opts.Skills) > 0 || opts.All || opts.TagPrefix != "" {
			return fault.Hint(fault.Usage.New("--skill, --all and --tag-prefix are for repositories and folders, and %s is one skill in a registry", s.Name),
				"for a repository on GitHub, write github.com/%s", s.Name)
		}
		additions = []addition{j.again(s.Name, s.Range)}
	case spec.Git:
		additions, err = j.gitAdditions(ctx, s, opts)
	case spec.Local:
		if additions, err = j.localAdditions(s, opts); fault.KindOf(err) == fault.NotFound && (strings.HasSuffix(s.Path, ".git") || strings.ContainsAny(s.Path, "@#")) {
			err = fault.Hint(err, "a folder is taken as it is; for a repository's tags and commits, write file:// and its full path")
		}
	case spec.OCI:
		additions, err = j.ociAdditions(ctx, s, opts)
	}
	if err != nil {
		return err
	}
	if opts.As != "" && len(additions) != 1 {
		return fault.Usage.New("--as needs exactly one skill to rename, not %d", len(additions))
	}
	for _, a := range additions {
		if err := j.enter(a, opts.As); err != nil {
			return err
		}
		if d := j.manifest.Dependencies[a.name]; latest {
			d.Version = ""
			j.manifest.Dependencies[a.name], j.narrow[a.name], j.unlocked[a.name] = d, "", true
		}
	}
	return nil
}

// again returns the addition for a bare name: the project's own skill of that
// name, from wherever it comes, or else the registry's.
func (j *job) again(name, wanted string) addition {
	d, direct := j.manifest.Dependencies[name]
	if e := j.locked.Get(name); !direct && e != nil && e.Registry == "" {
		d = manifest.Dependency{Git: e.Git, OCI: e.OCI, Ref: e.Ref, TagPrefix: e.TagPrefix, Unsigned: j.gate.AllowsUnsigned(e)}
		if e.Source().Kind == lockfile.Local {
			d.Path = e.Path
		}
	}
	if d.Version = wanted; wanted != "" {
		d.Ref = ""
	}
	return addition{name, d}
}

func (j *job) enter(a addition, as string) error {
	d, known := j.manifest.Dependencies[a.name]
	if from, to := j.sourceFor(a.name, d), j.sourceFor(a.name, a.Dependency); known && from != to {
		return fault.Hint(fmt.Errorf("the project already has %s, from %s", a.name, j.describe(from)),
			"`skillpkg remove %s` first; to keep both, enter one in %s under another namespace, with as = \"NAME\" (--as)", a.name, manifest.FileName)
	}
	if a.Version != "" || a.Ref != d.Ref {
		d.Version = a.Version
	} else if !known && a.Ref == "" && j.sourceFor(a.name, a.Dependency).Kind != lockfile.Local {
		j.narrow[a.name] = ""
	}
	if !a.FromRegistry() && version.IsChannel(a.Version) {
		return fault.Usage.New("%s is not from a registry, so it has no channel %q", a.name, a.Version)
	}
	d.Git, d.OCI, d.Path, d.Ref, d.TagPrefix, d.Unsigned = a.Git, a.OCI, a.Path, a.Ref, a.TagPrefix, d.Unsigned || a.Unsigned
	if as != "" {
		var err error
		if d.As, err = skill.NormalizeName(as); err != nil {
			return fault.Usage.New("--as: %w", err)
		}
	}
	j.manifest.Dependencies[a.name] = d
	j.eager = append(j.eager, a.name)
	return nil
}

func (j *job) localAdditions(s spec.Spec, opts InstallOptions) ([]addition, error) {
	dir, err := filepath.Abs(s.Path)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Base(dir), skill.DocFile) {
		dir = filepath.Dir(dir)
	}
	dir = realPath(dir, 0)
	folder, rel, err := j.openAround(dir)
	if err != nil {
		return nil, err
	}
	d, err := folder.DiscoverAt(rel)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	var found []offered
	for _, sk := range d.Skills {
		found = append(found, offered{sk, folder.Tree})
	}
	chosen, err := j.choose(s.Path, found, d.Problems, opts)
	if err != nil {
		return nil, err
	}
	var additions []addition
	for _, o := range chosen {
		below, err := filepath.Rel(rel, o.Path)
		if err != nil {
			return nil, err
		}
		place := filepath.Join(dir, below)
		// The user's own manifest does not travel with the folders that it names.
		if fromRoot, err := filepath.Rel(j.Root, place); err == nil && !j.Global {
			place = fromRoot
		}
		additions = append(additions, addition{"local/" + o.Name, manifest.Dependency{Path: filepath.ToSlash(place)}})
	}
	return additions, nil
}

// An offered skill is one that a repository or folder holds.
type offered struct {
	*index.Skill
	tree *index.Tree
}

// choose returns the skills that the user wants, of those that a source holds.
func (j *job) choose(source string, found []offered, problems []index.Problem, opts InstallOptions) ([]offered, error) {
	usable := map[string]offered{}
	problems = slices.Clone(problems)
	for _, o := range found {
		if _, err := o.tree.Pack(o.Skill); err == nil {
			usable[o.Name] = o
		} else if problem, ok := errors.AsType[index.Problem](err); ok {
			problems = append(problems, problem)
		} else {
			return nil, err
		}
	}
	names := slices.Sorted(maps.Keys(usable))
	var causes []string
	for _, problem := range problems {
		causes = append(causes, problem.Error())
	}
	wanted := opts.Skills
	if len(wanted) == 0 {
		if len(names) == 0 {
			return nil, fault.Detail(fault.NotFound.New("%s holds no skill that can be installed", source), causes...)
		}
		var err error
		if wanted, err = j.pickAmong(source, names, usable, opts.All); err != nil {
			return nil, err
		}
		for _, cause := range causes {
			j.warn(fmt.Errorf("skipped %s", cause))
		}
	}
	var chosen []offered
	for _, typed := range wanted {
		name, _ := skill.NormalizeName(typed)
		o, ok := usable[name]
		if byFolder := slices.IndexFunc(names, func(n string) bool { return !ok && filepath.Base(usable[n].Path) == typed }); byFolder >= 0 {
			o, ok = usable[names[byFolder]], true
		}
		if !ok {
			causes = slices.DeleteFunc(causes, func(cause string) bool { return !strings.Contains(cause, typed) })
			err := fault.Detail(fault.NotFound.New("%s has no usable skill named %q", source, typed), causes...)
			if typed == "*" {
				return nil, fault.Hint(err, "take them all with --all")
			}
			return nil, hintNames(err, path.Base(typed), names)
		}
		chosen = append(chosen, o)
	}
	return chosen, nil
}

func (j *job) pickAmong(source string, names []string, usable map[string]offered, all bool) ([]string, error) {
	if all || len(names) == 1 {
		return names, nil
	}
	var choices []Choice
	var lines []string
	for _, name := range names {
		choices = append(choices, Choice{name, usable[name].Description})
		lines = append(lines, fmt.Sprintf("%s: %.70s", name, usable[name].Description))
	}
	if j.Asker == nil {
		return nil, fault.Hint(fault.Detail(fault.Usage.New("%s holds %d skills", source, len(names)), lines...),
			"choose with --skill %s (repeatable), or take them all with --all", names[0])
	}
	return j.Asker.Pick(fmt.Sprintf("%s holds %d skills", source, len(names)), choices)
}

func hintNames(err error, typed string, names []string) error {
	if near, ok := text.Nearest(typed, names); ok {
		return fault.Hint(err, "did you mean %s?", near)
	} else if len(names) > 0 && len(names) <= 12 {
		return fault.Hint(err, "there is %s", strings.Join(names, ", "))
	}
	return err
}
