package client

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
)

// An Audit is what Project.Audit found.
type Audit struct {
	Skills   int
	Findings []finding.Finding
	Warnings []Warning
}

// Audit scans the locked artifacts, verified and with their patches, and looks
// up their status. All it ever changes is to add waive to the manifest.
func (p *Project) Audit(ctx context.Context, offline bool, waive Waiver) (*Audit, error) {
	if err := waive.check(); err != nil {
		return nil, err
	}
	j, lock, err := p.beginFrozen(ctx, Options{DryRun: len(waive.Fingerprints) == 0, Offline: offline, Waive: waive})
	if err != nil {
		return nil, err
	}
	defer j.close()
	all, entries, err := j.auditStatuses(ctx, lock)
	if err != nil {
		return nil, err
	}
	f := &fetcher{job: j, use: func(a *admitted) error {
		found, err := j.auditFiles(a)
		if err == nil {
			j.mu.Lock()
			defer j.mu.Unlock()
			all = append(all, found...)
		}
		return err
	}}
	if err := f.fetch(ctx, entries); err != nil {
		return nil, err
	}
	if err := j.saveWaivers(all); err != nil {
		return nil, err
	}
	for i, f := range all {
		if f.Fingerprint != "" {
			all[i].Waived = j.manifest.Waivers[f.Skill][f.Fingerprint]
		}
	}
	finding.Sort(all)
	return &Audit{len(lock.Entries), all, j.report.Warnings}, nil
}

// auditStatuses also returns the entries that are not revoked: a registry serves only those.
func (j *job) auditStatuses(ctx context.Context, lock *lockfile.Lock) (all []finding.Finding, rest []*lockfile.Entry, err error) {
	statuses, err := j.statuses(ctx, lock)
	for _, e := range lock.Entries {
		add := func(rule string, level finding.Level, reason string) {
			if reason == "" {
				return
			}
			f := finding.Finding{Skill: e.Name, Rule: rule, Level: level, File: lockfile.FileName,
				Line: lockfile.LineOf(j.lockFile.data, e.Name), Message: fmt.Sprintf("%s is %s: %s", e, rule, audit.Visible(reason))}
			if level != finding.Block { // a revocation cannot be waived
				f.Fingerprint = audit.Fingerprint(rule, e.String(), reason)
			}
			all = append(all, f)
		}
		s := statuses[e.Name]
		add("revoked", finding.Block, s.Revoked)
		add("yanked", finding.Warning, s.Yanked)
		add("deprecated", finding.Warning, s.Deprecated)
		if s.Revoked == "" {
			rest = append(rest, e)
		}
	}
	return all, rest, err
}

// auditFiles names each file by where a person can open it.
func (j *job) auditFiles(a *admitted) (all []finding.Finding, err error) {
	dir := a.entry.Name
	if a.entry.Source().Kind == lockfile.Local {
		dir = a.entry.Path
	} else if folders := j.foldersOf(a.entry); len(folders) > 0 {
		dir = filepath.ToSlash(j.relative(folders[0]))
	}
	err = j.patchedFiles(a, func(f artifact.File, content io.Reader) error {
		found, err := audit.Read(f, content)
		for _, one := range found {
			one.Skill, one.File = a.entry.Name, path.Join(dir, f.Path)
			all = append(all, one)
		}
		return err
	})
	return all, err
}

func (j *job) saveWaivers(all []finding.Finding) error {
	if len(j.Waive.Fingerprints) == 0 {
		return nil
	}
	j.Frozen = false // that was for the lockfile
	j.waived = slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool {
		return f.Fingerprint == "" || !slices.Contains(j.Waive.Fingerprints, f.Fingerprint)
	})
	if err := j.recordWaivers(); err != nil {
		return err
	}
	data, err := j.manifest.Encode()
	if err == nil {
		err = j.manifestFile.replace(j.workspace, data)
	}
	if err == nil {
		_, err = j.workspace.Commit()
	}
	return err
}

// Err returns a fault.Refused if a finding that is not waived blocks or, if strict, warns.
func (a *Audit) Err(strict bool) error {
	for _, level := range []finding.Level{finding.Block, finding.Warning} {
		at := slices.IndexFunc(a.Findings, func(f finding.Finding) bool { return f.Level == level && f.Waived == "" })
		if at < 0 || level == finding.Warning && !strict {
			continue
		}
		f := a.Findings[at]
		err := fault.Refused.New("%s failed the audit: %s in %s", f.Skill, f.Rule, f.Place())
		if f.Fingerprint == "" {
			return err
		}
		return fault.Hint(err, "if it is harmless, a project can waive it in %s: skillpkg audit --waive %s --reason WHY", manifest.FileName, f.Fingerprint)
	}
	return nil
}
