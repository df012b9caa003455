package author

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/bump"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Change is how a skill differs from its previous release.
type Change struct {
	Name string `json:"name"`
	bump.Verdict
}

// A draft is the skills that a new tag would release.
type draft struct {
	tree   *index.Tree
	tag    index.Tag // in the right scheme, with any version
	skills []*index.Skill
}

func releaseOf(tree *index.Tree, s *index.Skill, tag index.Tag, namespace string) (bump.Release, error) {
	r := bump.Release{Dependencies: map[string]string{}}
	pkg, err := tree.Pack(s)
	if err != nil {
		return r, err
	}
	r.Files = artifact.StreamOf(pkg.Files)
	needs, err := tree.Dependencies(s, namespace, tag)
	for _, d := range needs {
		if r.Dependencies[d.Name] = d.Range; d.Inferred {
			r.Dependencies[d.Name] = "" // its range only follows the tag
		}
	}
	return r, err
}

// changes compares each skill with its newest release below the wanted version, if that is one.
func (c *checkout) changes(ctx context.Context, d draft, tags []index.Tag, objects map[string]string, wanted, namespace string) (changes []Change, err error) {
	limit, err := version.ParseLoose(wanted)
	limited, left := err == nil, slices.Clone(d.skills)
	for _, t := range tags {
		if t.Version.IsPrerelease() || limited && t.Version.Compare(limit) >= 0 || !slices.ContainsFunc(left, func(s *index.Skill) bool {
			covers, _ := d.tree.Covers(t, s.Name, s.Path) // check meets the same error
			return covers
		}) {
			continue
		}
		id, err := c.ask(ctx, "rev-parse", "--verify", objects[t.Name]+"^{commit}")
		if err != nil {
			return nil, fault.Hint(fmt.Errorf("cannot compare with tag %s, whose commit this checkout lacks", t.Name), "`git pull --tags`")
		}
		commit, err := c.git.Commit(plumbing.NewHash(id))
		if err != nil {
			return nil, err
		}
		tree := c.git.Tree(commit.Root)
		found, err := tree.Discover()
		if err != nil {
			continue // such a tag released nothing
		}
		for _, s := range slices.Clone(left) {
			old := found.Find(s.Name)
			if old == nil {
				continue
			}
			before, err := releaseOf(tree, old, t, namespace)
			if covers, _ := tree.Covers(t, old.Name, old.Path); err != nil || !covers {
				continue // this tag did not release it
			}
			left = slices.DeleteFunc(left, func(other *index.Skill) bool { return other == s })
			after, err := releaseOf(d.tree, s, d.tag, namespace)
			if err != nil {
				continue // check names the cause
			}
			before.Version = t.Version
			verdict, err := bump.Compare(before, after)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.Name, err)
			}
			changes = append(changes, Change{s.Name, verdict})
		}
	}
	return changes, nil
}

// honestStep returns the smallest step from the newest release that understates no change, or "" if there is no release.
func (p *Publication) honestStep(history []taken) string {
	latest := newest(history).version
	if latest.IsZero() {
		return ""
	}
	for _, word := range []string{"patch", "minor"} {
		next, _ := step(latest, word)
		if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Understates(next) }) {
			return word
		}
	}
	return "major"
}

// checkStep refuses a version that understates a change, or warns if that is allowed.
func (p *Publication) checkStep(next version.Version, history []taken, allowed bool) error {
	var refusal error
	var reasons []string
	for i := range p.Changes {
		c := &p.Changes[i]
		if c.TooSmall = c.Understates(next); !c.TooSmall {
			continue
		}
		refusal = fault.Conflict.New("%s is too small a step: %s needs a %s bump from %s", next, c.Name, c.Smallest, c.From)
		p.Warnings = append(p.Warnings, refusal.Error())
		for _, r := range c.Reasons {
			reasons = append(reasons, c.Name+": "+r.String())
		}
	}
	if refusal == nil || allowed {
		return nil
	}
	return fault.Hint(fault.Detail(refusal, reasons...), "publish as `%s`, or add --allow-smaller-bump", p.honestStep(history))
}

func newest(history []taken) (latest taken) {
	for _, t := range history {
		if !t.version.IsPrerelease() && (latest.version.IsZero() || t.version.Compare(latest.version) > 0) {
			latest = t
		}
	}
	return latest
}
