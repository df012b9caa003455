package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/layout"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// sync makes the lockfile, the agents' folders and the vendor folder match the
// manifest. All is verified and staged first, and shows in one commit.
func (j *job) sync(ctx context.Context) error {
	lock, err := j.lock(ctx)
	if err != nil {
		return err
	}
	if err := checkFolderNames(lock); err != nil {
		return err
	}
	if err := j.checkBeforeVendoring(ctx, lock); err != nil {
		return err
	}
	for _, name := range j.removed {
		if lock.Get(name) != nil {
			j.warn(fault.Hint(fmt.Errorf("%s stays installed, because other skills need it", name), "`skillpkg why %s` shows which", name))
		}
	}
	if err := j.settlePatches(lock); err != nil {
		return err
	}
	j.adoptOutgoing(ctx, lock)
	relocked := !lock.Equal(j.locked)
	plans, err := j.plan(ctx, lock)
	if err != nil {
		return err
	}
	if err := j.removeLeftovers(lock); err != nil {
		return err
	}
	var vendor *layout.Writer
	if j.revendor || j.vendored && relocked {
		vendor = layout.NewWriter(j.path(layout.DirName), j.workspace)
	}
	needed := slices.DeleteFunc(slices.Clone(lock.Entries), func(e *lockfile.Entry) bool { return vendor == nil && len(plans[e.Name]) == 0 })
	gains := j.newGainCheck(lock)
	f := &fetcher{job: j, use: func(a *admitted) error {
		if err := j.checkNeeds(a, lock); err != nil {
			return err
		}
		if relocked {
			j.checkSigners(a)
			j.warnOfBrokenLinks(a, lock)
			j.warnOfRequires(a)
			if err := gains.see(a); err != nil {
				return err
			}
		}
		if err := j.place(a, lock, plans[a.entry.Name]); err != nil || vendor == nil || a.entry.Source().Kind == lockfile.Local {
			return err
		}
		return vendor.Add(a.entry.Key(), a.entry.Name, a.entry.Version.String(), a.Layer.Digest, a.copy)
	}}
	writes := func(e *lockfile.Entry) bool { return len(plans[e.Name]) > 0 }
	stopReserving := j.reserve(ctx, needed, plans)
	err = j.whileChecking(ctx, lock, writes, func() error { return f.fetch(ctx, needed) })
	if stopReserving(); err != nil {
		return err
	}
	if err := j.recordWaivers(); err != nil {
		return err
	}
	gains.finish(ctx)
	if err := cmp.Or(j.obtainAcceptance(), ctx.Err()); err != nil {
		return err
	}
	j.warnOfUncovered(lock)
	return j.commit(lock, vendor)
}

// checkFolderNames refuses two skills that agents would take for one.
func checkFolderNames(lock *lockfile.Lock) error {
	owners := make(map[string]*lockfile.Entry, len(lock.Entries))
	for _, e := range lock.Entries {
		key := artifact.Fold(e.Folder())
		if other := owners[key]; other != nil {
			return fault.Hint(fmt.Errorf("%s and %s would both be installed as %q, and agents know skills by that name alone", other.Name, e.Name, e.Folder()),
				"install one under another name, such as --as %s", strings.ReplaceAll(e.Name, "/", "-"))
		}
		owners[key] = e
	}
	return nil
}

// checkNeeds holds the ranges that were signed against what was resolved.
func (j *job) checkNeeds(a *admitted, lock *lockfile.Lock) error {
	if picked := j.resolved[a.entry.Name]; picked != nil && !picked.locked && !maps.Equal(picked.needs, a.Config.Dependencies) {
		return fault.Refused.New("its signed dependencies are %v, but its source listed %v", a.Config.Dependencies, picked.needs)
	}
	for name, text := range a.Config.Dependencies {
		other := lock.Get(name)
		if other == nil {
			return fault.Refused.New("it needs %s, which %s leaves out", name, lockfile.FileName)
		}
		if wanted, err := j.neededRange(name, text); err != nil || !wanted.Allows(other.Version) {
			return fmt.Errorf("%w: it has %s, but %s needs %s", errOutOfStep, other, a.entry, text)
		}
	}
	return nil
}

// commit writes the manifest first, so that a run that is killed leaves the
// next one knowing what was asked for.
func (j *job) commit(lock *lockfile.Lock, vendor *layout.Writer) error {
	for name, before := range j.narrow {
		d, picked := j.manifest.Dependencies[name], lock.Get(name).Version
		if d.Version = before; before == "" || !d.Range().Allows(picked) {
			d.Version = version.Caret(picked)
		}
		j.manifest.Dependencies[name] = d
	}
	data, err := j.manifest.Encode()
	if err != nil {
		return err
	}
	if err := j.manifestFile.replace(j.workspace, data); err != nil {
		return err
	}
	if vendor != nil {
		if err := cmp.Or(j.vendorNotices(lock), vendor.Finish()); err != nil {
			return err
		}
		j.report.Vendor = layout.DirName
	}
	if !j.Frozen && (!j.lockFile.exists || !lock.Equal(j.locked)) {
		if err := j.lockFile.replace(j.workspace, lock.Encode()); err != nil {
			return err
		}
	}
	backups, err := j.workspace.Commit()
	if err != nil {
		return err
	}
	if vendor != nil && !j.DryRun {
		if err := vendor.Prune(); err != nil {
			j.warn(err)
		}
	}
	j.summarize(lock, backups)
	return nil
}
