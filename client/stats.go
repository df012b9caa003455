package client

import (
	"fmt"
	"time"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/usage"
)

func (p *Project) usage() usage.Log { return usage.In(p.path(installer.DirName)) }

// Record adds to the project's log of what agents did with its skills. A
// failure only loses a figure, so callers warn and go on.
func (p *Project) Record(e usage.Event) error {
	// A clone with its skills committed may never have seen an install.
	err := installer.MakeDir(p.Root)
	if err == nil {
		err = p.usage().Record(e)
	}
	if err != nil {
		return fmt.Errorf("not logged: %w", err)
	}
	return nil
}

// Stats are a project's figures.
type Stats struct {
	Skills    []*usage.Stats `json:"skills"`
	NeverUsed []string       `json:"neverUsed"` // locked skills of which no version was loaded or run
}

// Stats sums up the usage log, for one profile or, with "", for all.
func (p *Project) Stats(profile string) (*Stats, error) {
	lock, err := p.Lock()
	if err != nil {
		return nil, err
	}
	skills, err := p.usage().Summarize(time.Now(), func(e usage.Event) bool { return profile == "" || e.Profile == profile })
	stats, used := &Stats{Skills: []*usage.Stats{}, NeverUsed: []string{}}, map[string]bool{}
	for _, s := range skills {
		stats.Skills, used[s.Name] = append(stats.Skills, s), used[s.Name] || s.Used()
	}
	for _, e := range lock.Entries {
		if !used[e.Name] {
			stats.NeverUsed = append(stats.NeverUsed, e.Name)
		}
	}
	return stats, err
}
