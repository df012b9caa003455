package index

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Dependency is a skill that another needs.
type Dependency struct {
	Name     string // namespace/name
	Range    string // empty for any version
	Sibling  bool   // it comes from the same repository
	Path     string // a sibling's folder, if this commit holds it
	Inferred bool   // from SKILL.md, not declared in skill.toml
	Folder   string // where links expect it: ../Folder/; empty without links
}

// Dependencies returns what a skill of this tree needs, sorted by name, as
// released under tag. For an untagged commit or a folder, pass the zero Tag.
// It runs discovery if the skill could have siblings.
func (t *Tree) Dependencies(s *Skill, namespace string, tag Tag) ([]Dependency, error) {
	if s.Config.Dependencies != nil {
		return t.declared(s, namespace)
	}
	var all []Dependency
	var at map[string]int
	for _, mention := range s.front.doc.Siblings {
		sibling, err := t.sibling(s, mention)
		if err != nil {
			return nil, err
		}
		if sibling == nil || sibling.Name == s.Name {
			continue
		}
		i, ok := at[sibling.Name]
		if !ok {
			dep := Dependency{Name: namespace + "/" + sibling.Name, Sibling: true, Path: sibling.Path, Inferred: true}
			if tag.Name != "" {
				if both, err := t.Covers(tag, sibling.Name, sibling.Path); err != nil {
					return nil, err
				} else if both {
					dep.Range = ">=" + tag.Version.String()
				}
			}
			if at == nil {
				at = map[string]int{}
			}
			i, at[sibling.Name], all = len(all), len(all), append(all, dep)
		}
		// Of several folders, keep one that an install would not provide.
		if mention.Link && (all[i].Folder == "" || all[i].Folder == sibling.Name) {
			all[i].Folder = mention.Name
		}
	}
	return sortedByName(all), nil
}

func (t *Tree) declared(s *Skill, namespace string) ([]Dependency, error) {
	all, err := s.Declared(namespace)
	for i, dep := range all {
		if itsNamespace, name := skill.Split(dep.Name); itsNamespace == namespace {
			d, err := t.Discover()
			if err != nil {
				return nil, err
			}
			if sibling := d.Find(name); sibling != nil {
				all[i].Sibling, all[i].Path = true, sibling.Path
			}
		}
	}
	return all, err
}

// Declared returns the [dependencies] of skill.toml, without looking for them in the repository.
func (s *Skill) Declared(namespace string) ([]Dependency, error) {
	all := map[string]Dependency{}
	for _, key := range slices.Sorted(maps.Keys(s.Config.Dependencies)) {
		itsNamespace, name := skill.Split(key)
		dep := Dependency{Name: key, Range: s.Config.Dependencies[key], Sibling: itsNamespace == ""}
		if dep.Sibling || itsNamespace == namespace {
			if name == s.Name {
				continue
			}
			dep.Name = namespace + "/" + name
		}
		if other, twice := all[dep.Name]; twice && other.Range != dep.Range {
			return nil, Problem{join(s.Path, skill.ConfigFile), fault.Invalid.New("dependency %s is named twice, with different ranges", dep.Name), true}
		}
		all[dep.Name] = dep
	}
	return sortedByName(slices.Collect(maps.Values(all))), nil
}

func sortedByName(all []Dependency) []Dependency {
	slices.SortFunc(all, func(a, b Dependency) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// sibling returns the skill that a mention means, or nil if the tree releases
// none: first the one in the folder beside s, then the one of that name.
func (t *Tree) sibling(s *Skill, mention skill.Sibling) (*Skill, error) {
	d, err := t.Discover()
	if err != nil {
		return nil, err
	}
	name := normal(mention.Name)
	if beside, ok := d.names[join(path.Dir(s.Path), mention.Name)]; ok && (mention.Link || d.Find(name) == nil) {
		name = beside
	}
	sibling := d.Find(name)
	if sibling == nil {
		return nil, nil
	}
	// To need a skill that cannot be packed would make s impossible to install.
	if _, err := t.Pack(sibling); isFatal(err) {
		return nil, err
	} else if err != nil {
		sibling = nil
	}
	return sibling, nil
}

// ArtifactConfig returns the config of the skill's artifact.
func (s *Skill) ArtifactConfig(namespace string, v version.Version, dependencies []Dependency) artifact.Config {
	d := s.front.doc
	c := artifact.Config{
		Name: s.Name, Namespace: namespace, Version: v.String(), Description: d.Description,
		License: d.License, Compatibility: d.Compatibility, AllowedTools: d.AllowedTools, Metadata: d.Metadata,
	}
	if len(dependencies) > 0 {
		c.Dependencies = make(map[string]string, len(dependencies))
	}
	for _, dep := range dependencies {
		c.Dependencies[dep.Name] = dep.Range
	}
	return c
}
