package index

import (
	"errors"
	"path"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// This file answers for one skill what discovery answers for all, as far as
// that can be done without reading the rest of the repository.

// CheckOffered returns a fault.Invalid if the way to a skill shows that
// Discover passes it over. It does not look for other skills of the same name.
func (t *Tree) CheckOffered(s *Skill) error {
	if s.front.doc.Internal {
		return fault.Invalid.New("%w", errInternal)
	}
	for dir := path.Dir(s.Path); dir != "."; dir = path.Dir(dir) {
		if name := path.Base(dir); HoldsNoPackages(name) || name == ".git" || name == stateFolder {
			return fault.Invalid.New("below %s, which holds no packages", dir)
		}
		switch _, err := t.Load(dir); {
		case fault.KindOf(err) == fault.NotFound, errors.Is(err, skill.ErrNoFrontmatter), errors.Is(err, skill.ErrNoDescription):
		case isFatal(err):
			return err
		default:
			return fault.Invalid.New("a part of the skill in %s", dir)
		}
	}
	if !inDotFolder(s.Path) {
		return nil
	}
	installed, err := t.installed([]string{s.Path})
	if installed[s.Path] {
		return fault.Invalid.New("%w", errInstalled)
	}
	return err
}

// NamedByRepo reports whether the skill has only its repository's name, which no git object records.
func (s *Skill) NamedByRepo() bool { return s.Path == "." && s.front.doc.RawName == "" }

// Mentions reports whether the SKILL.md of s points to the sibling with this
// bare name, by that name or by the folder that holds it.
func (t *Tree) Mentions(s *Skill, name string) bool {
	for _, mention := range s.front.doc.Siblings {
		if normal(mention.Name) == name {
			return true
		}
	}
	for _, mention := range s.front.doc.Siblings {
		if beside, err := t.Load(join(path.Dir(s.Path), mention.Name)); err == nil && beside.Name == name {
			return true
		}
	}
	return false
}
