package proof

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// Options are what the user, not the source, says about a skill.
type Options struct {
	// TagPrefix is the one tag scheme to accept. Without it, a tag in a scheme
	// of its own passes if it can be shown to name no other skill.
	TagPrefix string
	// AnyScheme takes the source's word that such a tag covers the skill. It is
	// for noting who signed, where no rule demands a signature.
	AnyScheme bool
	// Named says that the user gave the skill's path, and that the caller holds
	// Claim.Path to it. Only then may it be a skill that discovery hides, or one
	// at the root that does not name itself.
	Named bool
	// Unranged lets a dependency in the skill's own namespace have no range, as
	// for a git source that the user holds to one ref: siblings come from there.
	Unranged bool
}

// A release is a signed tree and what an artifact says of it. The checker
// examines it to judge a proof, and the builder to learn what a proof needs.
type release struct {
	tree   *index.Tree
	tag    string
	config artifact.Config
	origin artifact.Origin
}

func newRelease(objects index.Objects, t tagged, config artifact.Config, origin artifact.Origin) release {
	return release{index.NewRepo(objects, index.RepoName(origin.URL)).Tree(t.root), t.name, config, origin}
}

func (r release) load() (*index.Skill, error) {
	s, err := r.tree.Load(r.origin.Path)
	switch {
	case err != nil:
		return nil, err
	case s.Path != r.origin.Path:
		return nil, fault.Invalid.New("the signed skill is in %.200q, not %.200q", s.Path, r.origin.Path)
	case s.Name != r.config.Name:
		return nil, fault.Invalid.New("the signed skill is named %s, not %.200q", s.Name, r.config.Name)
	}
	return s, nil
}

func (r release) checkOffered(s *index.Skill) error {
	err := r.tree.CheckOffered(s)
	if err == nil && s.NamedByRepo() {
		err = errors.New("SKILL.md gives no name, so it could pass for any skill")
	}
	if err != nil {
		return fault.Hint(fmt.Errorf("the tag does not release %.200q: %w", s.Path, err), "if you mean that folder, give it as `path` in the trust rule")
	}
	return nil
}

// readTag returns the tag if it gives the release's version. Where its name
// does not show that it covers the skill, open is true.
func (r release) readTag(s *index.Skill, prefix string) (tag index.Tag, open bool, err error) {
	tag, ok := index.ParseTag(r.tag, prefix)
	if !ok && prefix == "" {
		tag, ok = parseOwnScheme(r.tag)
	}
	switch {
	case !ok && prefix != "":
		return tag, false, fmt.Errorf("the tag is not %q and a version", prefix)
	case !ok:
		return tag, false, errors.New("the tag names no version")
	case tag.Version.String() != r.config.Version:
		return tag, false, fmt.Errorf("the tag is for version %s, not %.200q", tag.Version, r.config.Version)
	}
	covers, err := r.tree.Covers(tag, s.Name, s.Path)
	return tag, !covers, err
}

// parseOwnScheme reads a tag such as release-1.2.3. The version starts as early
// as it can and never within a number, so that a tag has one version whatever
// prefix a registry claims. The prefix counts as a scope, as it may name a skill.
func parseOwnScheme(name string) (index.Tag, bool) {
	for i := 1; i < min(len(name), 512); i++ {
		if tag, ok := index.ParseTag(name, name[:i]); ok {
			before := strings.TrimRight(name[:i], ".")
			tag.Scope = strings.TrimRight(name[:i], "-_/@.")
			return tag, strings.TrimRight(before, "0123456789") == before
		}
	}
	return index.Tag{}, false
}

// checkNamesNoSkill tells release-v1.2.3, which a registry may follow for every
// skill, from the tag of a skill named release. That takes the whole discovery.
func (r release) checkNamesNoSkill(tag index.Tag) (*index.Discovery, error) {
	refusal := fmt.Errorf("the tag releases %.200q, not %s", tag.Scope, r.config.Name)
	d, err := r.tree.Discover()
	if err != nil {
		return nil, fault.Hint(refusal, "if such tags release every skill of that repository, give their `tag-prefix` in the trust rule")
	}
	covers := func(name, path string) bool {
		covers, err := r.tree.Covers(tag, name, path)
		return covers || err != nil
	}
	if slices.ContainsFunc(d.Skills, func(s *index.Skill) bool { return covers(s.Name, s.Path) }) ||
		slices.ContainsFunc(slices.Concat(d.Problems, d.Hidden), func(p index.Problem) bool { return covers("", p.Path) }) {
		return nil, refusal
	}
	return d, nil
}

func (r release) checkDependencies(s *index.Skill, tag index.Tag, unranged bool) error {
	claimed := r.config.Dependencies
	declared, err := s.Declared(r.config.Namespace)
	if err != nil {
		return err
	}
	waived := func(name string) bool {
		return unranged && claimed[name] == "" && strings.HasPrefix(name, r.config.Namespace+"/")
	}
	signed := map[string]bool{}
	for _, d := range declared {
		if got, ok := claimed[d.Name]; !ok {
			return fmt.Errorf("the signed %s needs %s, which the artifact leaves out", skill.ConfigFile, d.Name)
		} else if got != d.Range && !waived(d.Name) {
			return fmt.Errorf("the signed %s needs %s at %q, not %.200q", skill.ConfigFile, d.Name, d.Range, got)
		}
		signed[d.Name] = true
	}
	for _, full := range slices.Sorted(maps.Keys(claimed)) {
		namespace, name := skill.Split(full)
		switch got, want := claimed[full], ">="+r.config.Version; {
		case signed[full]:
		case s.Config.Dependencies != nil || namespace != r.config.Namespace || !r.tree.Mentions(s, name):
			return fmt.Errorf("the signed files do not name the dependency %.200q", full)
		case got != want && !waived(full) && (got != "" || tag.MayCover(name, "")):
			return fmt.Errorf("the tag gives the dependency %s the range %q, not %.200q", full, want, got)
		}
	}
	return nil
}
