package client

import (
	"context"
	"os"
	"path/filepath"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Status says how an installed skill compares with the lockfile.
type Status string

// The statuses, from best to worst.
const (
	StatusOK        Status = "ok"
	StatusEdited    Status = "edited"    // the user has changed its files
	StatusUnchecked Status = "unchecked" // there, but not installed as the lockfile now has it
	StatusMissing   Status = "missing"
)

// A Skill is a locked skill and what became of it.
type Skill struct {
	*lockfile.Entry
	Direct  bool       `json:"direct"` // the manifest names it
	Range   string     `json:"range,omitempty"`
	Status  Status     `json:"status"`
	Folders []string   `json:"folders"`
	Tokens  skill.Cost `json:"tokens"` // of what is installed
}

// List returns the locked skills. It uses no network, and checks no signature: Verify does.
func (p *Project) List(ctx context.Context) ([]Skill, error) {
	j, err := p.begin(ctx, Options{DryRun: true, Offline: true})
	if err != nil {
		return nil, err
	}
	defer j.close()
	skills := make([]Skill, len(j.locked.Entries))
	return skills, parallel.Each(ctx, len(skills), func(i int) error {
		e := j.locked.Entries[i]
		d, direct := j.manifest.Dependencies[e.Name]
		s := Skill{Entry: e, Direct: direct, Range: d.Version, Status: StatusOK}
		for _, path := range j.foldersOf(e) {
			status, err := j.status(e, path)
			if err != nil {
				return err
			}
			if s.Folders = append(s.Folders, j.relative(path)); s.Status == StatusOK {
				s.Status = status
			}
		}
		s.Tokens = j.cost(e)
		skills[i] = s
		return nil
	})
}

// cost is zero for a skill whose SKILL.md is missing or unreadable, as its status shows.
func (j *job) cost(e *lockfile.Entry) skill.Cost {
	data, _ := os.ReadFile(filepath.Join(j.dirs[0], e.Folder(), skill.DocFile))
	doc, err := skill.Parse(data, e.Folder())
	if err != nil {
		return skill.Cost{}
	}
	return skill.CostOf(e.Folder(), doc.Description, doc.Body)
}

func (j *job) status(e *lockfile.Entry, path string) (Status, error) {
	folder, err := installer.Look(path)
	if err != nil {
		return "", err
	}
	switch record := j.workspace.State[path]; {
	case folder.Empty():
		return StatusMissing, nil
	case record.Pin != j.pin(e, j.locked):
		return StatusUnchecked, nil
	case record.Stamp != folder.Stamp:
		if actual, err := folder.Read(); err != nil || len(record.Files.Edits(actual)) > 0 {
			return StatusEdited, err
		}
	}
	return StatusOK, nil
}
