package client

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/skillpkg/skillpkg/client/prompt"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// Describe returns a line of the prompt for each skill that a model may pick,
// those that others need last.
func (s *Shelf) Describe(ctx context.Context) ([]prompt.Skill, error) {
	needed := map[string]bool{}
	for _, installed := range s.Skills {
		for _, name := range installed.Dependencies {
			needed[name] = true
		}
	}
	isNeeded := func(s *Installed) bool { return needed[s.Name] }
	skills := slices.DeleteFunc(slices.Clone(s.Skills), isNeeded)
	for _, installed := range s.Skills {
		if isNeeded(installed) {
			skills = append(skills, installed)
		}
	}
	lines := make([]prompt.Skill, len(skills))
	err := parallel.Each(ctx, len(lines), func(i int) error {
		doc, err := skills[i].Doc()
		if err != nil || doc.Manual {
			return err
		}
		namespace, _ := skill.Split(skills[i].Name)
		lines[i] = prompt.Skill{Name: skills[i].Folder(), Namespace: namespace, Version: skills[i].Version.String(),
			Release: skills[i].String(), Description: doc.Description, Location: filepath.Join(skills[i].Dir, skill.DocFile)}
		return nil
	})
	return slices.DeleteFunc(lines, func(line prompt.Skill) bool { return line.Name == "" }), err
}
