package client

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
)

// pin stands for everything that decides an installed skill's content and its
// right to be there. While it and the folder's stamp hold, there is nothing to do.
func (j *job) pin(e *lockfile.Entry, lock *lockfile.Lock) string {
	b := append(e.Append(make([]byte, 0, 1024)), j.gate.Policy(e)...)
	b = append(b, j.waiverPolicy(e)...)
	for _, name := range e.Dependencies {
		if other := lock.Get(name); other != nil {
			b = append(append(b, other.String()...), other.As...)
		}
	}
	return artifact.DigestOf(b).Hex()[:32]
}

// foldersOf returns the places that a skill is installed in.
func (j *job) foldersOf(e *lockfile.Entry) []string {
	paths := make([]string, 0, len(j.dirs))
	for _, dir := range j.dirs {
		// A local skill may lie in an agent's folder already. That is the user's source, not a copy.
		if path := filepath.Join(dir, e.Folder()); e.Source().Kind != lockfile.Local || !sameFolder(path, j.localPath(e.Path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// plan returns, by skill, the folders that cannot be settled without its artifact.
func (j *job) plan(ctx context.Context, lock *lockfile.Lock) (map[string][]*installer.Folder, error) {
	open := make([][]*installer.Folder, len(lock.Entries))
	look := installer.Looker(j.dirs)
	err := parallel.Each(ctx, len(lock.Entries), func(i int) error {
		e := lock.Entries[i]
		for _, path := range j.foldersOf(e) {
			folder, err := look(path)
			if err != nil {
				return err
			}
			settled, err := j.isSettled(e, lock, folder)
			if err != nil {
				return err
			}
			if !settled {
				open[i] = append(open[i], folder)
			}
		}
		return nil
	})
	plans := map[string][]*installer.Folder{}
	for i, folders := range open {
		if len(folders) > 0 {
			plans[lock.Entries[i].Name] = folders
		}
	}
	return plans, err
}

// reserve starts on the folders of the skills that have none yet.
func (j *job) reserve(ctx context.Context, entries []*lockfile.Entry, plans map[string][]*installer.Folder) (stop func()) {
	// Where staging lies in an agent's folder, nothing is written until an artifact has passed.
	if len(plans) == 0 || j.stagesInPlace() {
		return func() {}
	}
	var vacant []string
	for _, e := range entries {
		for _, folder := range plans[e.Name] {
			if folder.Empty() {
				vacant = append(vacant, folder.Path)
			}
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reserving sync.WaitGroup
	reserving.Go(func() { j.workspace.Reserve(ctx, vacant) })
	return func() { cancel(); reserving.Wait() }
}

func (j *job) isSettled(e *lockfile.Entry, lock *lockfile.Lock, folder *installer.Folder) (bool, error) {
	record := j.workspace.State[folder.Path]
	if folder.Empty() || record.Pin != j.pin(e, lock) {
		return false, nil
	}
	if record.Stamp == folder.Stamp {
		return true, nil
	}
	actual, err := folder.Read()
	// Files that match their record under another stamp are checked against the
	// artifact again: the record may have come with a clone.
	if edits := record.Files.Edits(actual); err == nil && len(edits) > 0 && !j.resets(e.Name) {
		return true, j.leaveEdits(e.Name, folder, edits)
	}
	return false, err
}

// place completes a skill's lock entry, and settles its folders.
func (j *job) place(a *admitted, lock *lockfile.Lock, folders []*installer.Folder) error {
	// A copy, since the entry must not learn from an artifact whose files then fail.
	e := *a.entry
	e.Content, e.Commit, e.Signers = a.Layer.Digest, a.Origin.Commit, a.Signers
	record := installer.Record{Name: e.Name, Version: e.Version.String(), Pin: j.pin(&e, lock)}
	var wanted installer.Listing
	// Reading the files checks them, which must come first where agents could see the build.
	if len(folders) == 0 || j.stagesInPlace() || slices.ContainsFunc(folders, func(f *installer.Folder) bool { return !f.Empty() }) {
		var err error
		if wanted, err = j.listing(a); err != nil {
			return err
		}
	}
	var targets []installer.Target
	for _, folder := range folders {
		target, err := j.decide(a.entry, record, wanted, folder)
		if err != nil {
			return projectError{err}
		}
		if target != nil {
			targets = append(targets, *target)
		}
	}
	if len(targets) > 0 {
		build, err := j.workspace.Build(targets)
		if err == nil {
			err = j.files(a, build.Add)
		}
		if isBadCopy(err) {
			return err
		} else if err != nil {
			return fmt.Errorf("installing %s: %w", a.entry, err)
		}
		build.Finish(record)
		j.noteWritten(e.Name)
	}
	a.entry.Content, a.entry.Commit, a.entry.Signers = e.Content, e.Commit, e.Signers
	return nil
}

// decide returns the target to write, or nil if the folder stays as it is.
func (j *job) decide(e *lockfile.Entry, record installer.Record, wanted installer.Listing, folder *installer.Folder) (*installer.Target, error) {
	if folder.Empty() || j.takeOver[folder.Path] == folder.Stamp {
		return &installer.Target{Folder: folder}, nil
	}
	actual, err := folder.Read()
	if err != nil {
		return nil, err
	}
	old, ours := j.workspace.State[folder.Path]
	switch edits := old.Files.Edits(actual); {
	case slices.Equal(actual, wanted) && j.linksToAnotherAgent(folder.Path):
		return &installer.Target{Folder: folder}, nil
	case slices.Equal(actual, wanted):
		record.Files, record.Stamp, record.Adopted = wanted, folder.Stamp, !ours || old.Adopted
		j.workspace.Keep(folder.Path, record)
		return nil, nil
	case ours && len(edits) == 0:
		return &installer.Target{Folder: folder}, nil
	case j.resets(e.Name) || j.Force && (!ours || !j.isLocked(e)):
		return &installer.Target{Folder: folder, Backup: true}, nil
	case !ours:
		err := fault.Detail(fmt.Errorf("%s: %s is not skillpkg's, and differs from it", e, j.relative(folder.Path)), describeEdits(wanted.Edits(actual))...)
		if j.Frozen {
			err = fault.Refused.New("%w", err)
		}
		return nil, fault.Hint(err, "install it under another name with --as, or use --force to move the folder to a backup")
	case slices.Equal(old.Files, wanted):
		// The new version has the same files, so the edits fit it as they did the old.
		record.Files, record.Adopted = wanted, old.Adopted
		j.workspace.Keep(folder.Path, record)
		return nil, j.leaveEdits(e.Name, folder, edits)
	case j.strict && (!j.isLocked(e) || j.isAskedFor(e.Name)):
		return nil, j.refuseEdits(e.Name, folder, edits)
	case old.Name == e.Name && old.Version == e.Version.String() && e.Patch != "":
		return nil, j.leaveEdits(e.Name+" (which lacks the newest changes to its patch)", folder, edits)
	default:
		return nil, j.leaveEdits(fmt.Sprintf("%s (at %s, while the lockfile has %s)", old.Name, old.Version, e.Version), folder, edits)
	}
}

// linksToAnotherAgent finds the links that other tools make, which would dangle once that agent is dropped.
func (j *job) linksToAnotherAgent(path string) bool {
	target := realPath(path, 0)
	return target != path && slices.Contains(j.dirs, filepath.Dir(target))
}

func (j *job) isAskedFor(name string) bool { return j.unlocked[name] || slices.Contains(j.eager, name) }

// resets reports whether --force is meant for a skill's edits, even where they are in nobody's way.
func (j *job) resets(name string) bool { return j.Force && (!j.strict || j.isAskedFor(name)) }

// isLocked reports whether the job found this very entry in the lockfile.
func (j *job) isLocked(e *lockfile.Entry) bool {
	return slices.ContainsFunc(j.locked.All(e.Name), e.SameArtifact)
}

func (j *job) leaveEdits(name string, folder *installer.Folder, edits []installer.Edit) error {
	if j.Frozen {
		return fault.Refused.New("%w", j.refuseEdits(name, folder, edits))
	}
	j.warn(fault.Detail(fmt.Errorf("%s has local edits in %s, which are left in place", name, j.relative(folder.Path)), describeEdits(edits)...))
	return nil
}

func (j *job) refuseEdits(name string, folder *installer.Folder, edits []installer.Edit) error {
	err := fault.Detail(fmt.Errorf("%s has local edits in %s", name, j.relative(folder.Path)), describeEdits(edits)...)
	err = fault.Hint(err, "`skillpkg patch %s` saves them, to be applied to every version", j.workspace.State[folder.Path].Name)
	return fault.Hint(err, "--force moves the folder to a backup and goes on")
}

func describeEdits(edits []installer.Edit) []string {
	const most = 20
	var lines []string
	for _, e := range edits[:min(len(edits), most)] {
		lines = append(lines, e.How+": "+e.Path)
	}
	if len(edits) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(edits)-most))
	}
	return lines
}

// removeLeftovers removes the folders that skillpkg wrote and no longer needs.
func (j *job) removeLeftovers(lock *lockfile.Lock) error {
	leftovers := maps.Clone(j.workspace.State)
	var sources []string
	for _, e := range lock.Entries {
		if e.Source().Kind == lockfile.Local {
			sources = append(sources, j.localDir(e.Path))
		}
		for _, path := range j.foldersOf(e) {
			delete(leftovers, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(leftovers)) {
		// An installed skill that the user has made a source, or keeps one in, is theirs from now on.
		if slices.ContainsFunc(sources, func(source string) bool {
			return sameFolder(source, path) || !filepath.IsAbs(installer.Relative(path, source))
		}) {
			j.workspace.Forget(path)
		} else if err := j.removeLeftover(path, leftovers[path]); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) removeLeftover(path string, record installer.Record) error {
	// A record that came with a clone could name any folder on the machine, and
	// a folder may have become a link to another agent's.
	dir := filepath.Dir(path)
	isAlias := slices.ContainsFunc(j.dirs, func(d string) bool { return d != dir && sameFolder(d, dir) })
	if isAlias || realPath(dir, 0) != dir || !j.Global && filepath.IsAbs(j.relative(path)) && !slices.Contains(j.dirs, dir) {
		j.workspace.Forget(path)
		return nil
	}
	folder, err := installer.Look(path)
	if err != nil {
		return err
	}
	actual, err := folder.Read()
	if err != nil {
		return err
	}
	switch edits := record.Files.Edits(actual); {
	case record.Adopted && !strings.Contains("/"+filepath.ToSlash(j.relative(dir)), "/."):
		// Outside dot folders, what was there before us is likely an author's own source.
		j.workspace.Forget(path)
		j.warn(fmt.Errorf("%s is left in place, since skillpkg did not write it", j.relative(path)))
	case folder.Empty() || len(edits) == 0:
		j.workspace.Remove(installer.Target{Folder: folder})
	case j.Force:
		j.workspace.Remove(installer.Target{Folder: folder, Backup: true})
	case j.strict && j.locked.Get(record.Name) != nil:
		return j.refuseEdits(record.Name, folder, edits)
	default:
		return j.leaveEdits(record.Name+", which is no longer needed there,", folder, edits)
	}
	return nil
}
