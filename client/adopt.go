package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// adoptOutgoing finds, among the folders that have no record, those that equal
// a locked version which is about to go. That is how a fresh clone looks when
// skills are committed. What cannot be checked stays the user's.
func (j *job) adoptOutgoing(ctx context.Context, lock *lockfile.Lock) {
	for _, old := range j.locked.Entries {
		now := lock.Get(old.Name)
		if now != nil && now.SameArtifact(old) && now.As == old.As && now.Patch == old.Patch {
			continue
		}
		for _, path := range j.foldersOf(old) {
			if _, known := j.workspace.State[path]; known {
				continue
			}
			folder, err := installer.Look(path)
			if err != nil || folder.Empty() {
				continue
			}
			actual, err := folder.Read()
			var equal bool
			if err == nil {
				equal, err = j.isCopyOf(ctx, old, path, actual)
			}
			switch {
			case err != nil:
				j.warn(fmt.Errorf("cannot tell whether %s is skillpkg's: %w", j.relative(path), err))
			case equal:
				j.workspace.Adopt(path, installer.Record{Name: old.Name, Version: old.Version.String(), Files: actual})
			case now == nil || now.Folder() != old.Folder():
				j.warn(fmt.Errorf("%s is left in place, since it differs from %s", j.relative(path), old))
			}
		}
	}
}

// isCopyOf reports whether the folder at path, which holds actual, is what e installs.
func (j *job) isCopyOf(ctx context.Context, e *lockfile.Entry, path string, actual installer.Listing) (equal bool, err error) {
	if e.Source().Kind == lockfile.Local && e.As == "" {
		return packsTo(e, path, actual), nil // the source may have changed since
	}
	f := &fetcher{job: j, gate: j.formerGate, use: func(a *admitted) error {
		a.outgoing = true
		wanted, err := j.listing(a)
		equal = err == nil && slices.Equal(actual, wanted)
		return err
	}}
	err = f.fetch(ctx, []*lockfile.Entry{e})
	// A registry no longer serves what it has revoked, whether or not this job has heard.
	gone := e.Registry != "" && fault.KindOf(err) == fault.NotFound || err != nil && j.isRevoked(e)
	if gone && e.Patch == "" && packsTo(e, path, actual) {
		return true, nil
	}
	return equal, err
}

// packsTo reports whether a folder's files, with none left out, make e's layer.
func packsTo(e *lockfile.Entry, path string, actual installer.Listing) bool {
	folder, err := index.OpenFolder(path)
	if err != nil {
		return false
	}
	defer folder.Close()
	found, err := folder.Load(".")
	if err != nil || slices.ContainsFunc(actual, func(f installer.FileSum) bool { return f.Sum == "" }) {
		return false
	}
	p, err := packSkill(folder.Tree, found)
	return err == nil && len(p.Files) == len(actual) && p.measure(e.BareName()) == nil && p.layer.Digest == e.Content
}
