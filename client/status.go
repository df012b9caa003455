package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// statuses refreshes the notices, unless the job is offline, and returns by
// name the status of each entry that is revoked, yanked or deprecated. A
// registry that cannot be reached is a warning.
func (j *job) statuses(ctx context.Context, lock *lockfile.Lock) (map[string]api.Status, error) {
	j.refreshNotices(ctx, lock, func(string) bool { return true })()
	statuses := map[string]api.Status{}
	for _, e := range lock.Entries {
		if s := j.statusOf(e); s != (api.Status{}) {
			statuses[e.Name] = s
		}
	}
	return statuses, cmp.Or(ctx.Err(), j.checkVendoredNotices(lock))
}

// statusOf returns an entry's status as far as the job knows it.
func (j *job) statusOf(e *lockfile.Entry) (s api.Status) {
	if e.Registry != "" {
		j.withNotices(scopeOf(e), func(n *scopeNotices) { s = n.Status(e.String(), e.Digest) })
	}
	return s
}

func (j *job) isRevoked(e *lockfile.Entry) bool { return j.statusOf(e).Revoked != "" }

// refuseRevoked returns an error that names the revoked among entries, if there are any.
func (j *job) refuseRevoked(entries ...*lockfile.Entry) error {
	var lines []string
	var first *lockfile.Entry
	for _, e := range entries {
		if reason := j.statusOf(e).Revoked; reason != "" {
			lines, first = append(lines, fmt.Sprintf("%s is revoked: %s", e, reason)), cmp.Or(first, e)
		}
	}
	if first == nil {
		return nil
	}
	err := fault.Detail(fault.Refused.New("%s", lines[0]), lines[1:]...)
	if !j.isLocked(first) {
		return err
	}
	err = fault.Hint(err, "`skillpkg update%s %s` moves to another version in its range, and with --latest past it", j.globalFlag(), first.Name)
	if _, direct := j.manifest.Dependencies[first.Name]; !direct {
		return fault.Hint(err, "or remove what needs it; `skillpkg why%s %s` shows that", j.globalFlag(), first.Name)
	}
	return fault.Hint(err, "`skillpkg remove%s %s` takes it away from your agents", j.globalFlag(), first.Name)
}

// checkBeforeVendoring refreshes the notices for the vendor command. A
// revocation goes into the vendor folder even though it stops the command, or
// machines that have only that folder would never hear of it.
func (j *job) checkBeforeVendoring(ctx context.Context, lock *lockfile.Lock) error {
	if !j.revendor {
		return j.checkVendoredNotices(lock)
	}
	if _, err := j.statuses(ctx, lock); err != nil {
		return err
	}
	refusal := j.refuseRevoked(lock.Entries...)
	if refusal != nil && j.vendored && lock.Equal(j.locked) && j.vendorNotices(lock) == nil {
		if _, err := j.workspace.Commit(); err != nil {
			return fault.Hint(refusal, "%s could not be updated: %v", vendoredNotices, err)
		}
	}
	return refusal
}

// whileChecking runs fetch while the notices are refreshed, and then holds lock
// against them. writes reports whether an entry is about to reach an agent's folder.
func (j *job) whileChecking(ctx context.Context, lock *lockfile.Lock, writes func(*lockfile.Entry) bool, fetch func() error) error {
	wait := func() {}
	if !j.vendored {
		wait = j.refreshNotices(ctx, lock, func(registry string) bool {
			return slices.ContainsFunc(lock.Entries, func(e *lockfile.Entry) bool { return e.Registry == registry && writes(e) })
		})
	}
	fetchErr := fetch()
	wait()
	// With several revoked skills, getting rid of one must not wait for the others.
	mending := j.strict && slices.ContainsFunc(j.locked.Entries, func(old *lockfile.Entry) bool {
		now := lock.Get(old.Name)
		return (now == nil || !now.SameArtifact(old)) && j.isRevoked(old)
	})
	var refused []*lockfile.Entry
	for _, e := range lock.Entries {
		if s := j.statusOf(e); s.Revoked == "" {
			j.warnOfStatus(e, s)
		} else if mending && !writes(e) {
			j.warn(j.refuseRevoked(e))
		} else {
			refused = append(refused, e)
		}
	}
	return cmp.Or(j.refuseRevoked(refused...), fetchErr)
}

func (j *job) warnOfStatus(e *lockfile.Entry, s api.Status) {
	if s.Yanked != "" {
		j.warn(fault.Hint(fmt.Errorf("%s is yanked: %s", e, s.Yanked), "`skillpkg update%s %s` moves to another version, if there is one", j.globalFlag(), e.Name))
	}
	if s.Renamed != "" {
		err := fmt.Errorf("%s was renamed to %s, and gets no more versions", e.Name, s.Renamed)
		if _, direct := j.manifest.Dependencies[e.Name]; direct {
			err = fault.Hint(err, "`skillpkg remove%s %s`, then `skillpkg install%[1]s %[3]s`", j.globalFlag(), e.Name, s.Renamed)
		}
		j.warn(err)
	}
	if s.Deprecated != "" {
		j.warn(fmt.Errorf("%s is deprecated: %s", e, s.Deprecated))
	}
}

// sortOutRevoked tells refused of each revoked entry, warns of other statuses, and returns the entries that remain.
func (j *job) sortOutRevoked(ctx context.Context, lock *lockfile.Lock, refused func(*lockfile.Entry, error)) ([]*lockfile.Entry, error) {
	statuses, err := j.statuses(ctx, lock)
	var rest []*lockfile.Entry
	for _, e := range lock.Entries {
		if s := statuses[e.Name]; s.Revoked != "" {
			refused(e, j.refuseRevoked(e))
		} else {
			j.warnOfStatus(e, s)
			rest = append(rest, e)
		}
	}
	return rest, err
}
