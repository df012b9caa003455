package client

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/skillpkg/skillpkg/client/prompt"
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
	blurbs, err := blurbsOf(ctx, s.root, skills)
	if err != nil {
		return nil, err
	}
	lines := make([]prompt.Skill, 0, len(skills))
	for i, installed := range skills {
		if namespace, _ := skill.Split(installed.Name); !blurbs[i].Manual {
			lines = append(lines, prompt.Skill{Name: installed.Folder(), Namespace: namespace, Version: installed.Version.String(),
				Release: installed.String(), Description: blurbs[i].Description, Location: filepath.Join(installed.Dir, skill.DocFile)})
		}
	}
	return lines, nil
}
