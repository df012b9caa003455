package index

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// DiscoverAt finds what a person means by a path: the skill in that folder,
// even one that Discover hides, or else the skills below it. For the root it is Discover.
func (t *Tree) DiscoverAt(dir string) (*Discovery, error) {
	if dir = path.Clean("./" + dir); dir == "." {
		return t.Discover()
	}
	s, loadErr := t.Load(dir)
	if loadErr == nil {
		return &Discovery{Skills: []*Skill{s}}, nil
	}
	to, _, err := t.follow(dir)
	if err != nil || to.kind != KindTree || fault.KindOf(loadErr) != fault.NotFound && !errors.Is(loadErr, skill.ErrNoFrontmatter) {
		return nil, loadErr
	}
	f := &finder{scanner: scanner{repo: t.repo}, tree: t}
	if err := f.search(place{to.id, to.path}); err != nil {
		return nil, err
	}
	d := new(Discovery)
	var skills []*Skill
	for _, c := range f.found {
		if c.err != nil {
			d.Problems = append(d.Problems, skipped(c.path, c.err))
		} else if !c.skill.front.doc.Internal {
			skills = append(skills, c.skill)
		}
	}
	if err := t.choose(d, skills, nil); err != nil {
		return nil, err
	}
	slices.SortFunc(d.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return d, nil
}
