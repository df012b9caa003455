package client

import (
	"context"
	"path/filepath"

	"github.com/skillpkg/skillpkg/client/sbom"
)

// SBOM describes the locked skills, by the lockfile and their verified artifacts.
func (p *Project) SBOM(ctx context.Context, offline bool) (*sbom.Project, error) {
	j, lock, err := p.beginFrozen(ctx, Options{DryRun: true, Offline: offline})
	if err != nil {
		return nil, err
	}
	defer j.close()
	project := &sbom.Project{Name: filepath.Base(p.Root), Direct: j.manifest.Names(), Skills: make([]sbom.Skill, len(lock.Entries))}
	skills := map[string]*sbom.Skill{}
	for i, e := range lock.Entries {
		project.Skills[i] = sbom.Skill{Entry: e, RegistryURL: j.manifest.Registries[e.Registry].URL, PatchFile: j.patchOf(e.Name).name}
		skills[e.Name] = &project.Skills[i]
	}
	f := &fetcher{job: j, use: func(a *admitted) error {
		s := skills[a.entry.Name]
		s.Description, s.License, s.SourceURL = a.Config.Description, a.Config.License, a.Origin.URL
		// Reading the files checks them, and keeps a bad download out of the cache.
		return a.checkFiles()
	}}
	return project, f.fetch(ctx, lock.Entries)
}
