package client

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/agent"
	"github.com/skillpkg/skillpkg/client/importer"
	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// addAgents adds the agents that the files name, and those that have one of the skills installed.
func (j *importJob) addAgents(files []importFile, arrivals []arrival) error {
	before := j.manifest.Agents
	if !j.manifestFile.exists {
		j.manifest.Agents = nil
	} else if len(before) == 0 {
		j.manifest.Agents = j.detectAgents()
	}
	for _, f := range files {
		for _, id := range f.Agents {
			if err := addAgents(j.manifest, []string{id}); err != nil {
				j.skip(f.name, "the agent "+id, err)
			}
		}
	}
	// Of the agents that share a folder, codex stands for them all.
	all := agent.All()
	for _, a := range append(slices.DeleteFunc(slices.Clone(all), func(a agent.Agent) bool { return a.ID != "codex" }), all...) {
		dir, err := j.path(a.Project), error(nil)
		if j.Global {
			dir, err = a.GlobalDir()
		}
		// Outside dot folders, a project's skills are likely its author's own.
		if err != nil || !j.Global && !strings.HasPrefix(a.Project, ".") || !holdsAny(dir, arrivals) {
			continue
		}
		if len(j.manifest.Agents) > 0 {
			if dirs, err := j.agentDirs(j.manifest); err != nil || slices.Contains(dirs, realPath(dir, 0)) {
				continue
			}
		}
		j.manifest.Agents = append(j.manifest.Agents, a.ID)
	}
	if len(j.manifest.Agents) == 0 {
		j.manifest.Agents = before
	}
	var err error
	j.dirs, err = j.agentDirs(j.manifest)
	return err
}

func holdsAny(dir string, arrivals []arrival) bool {
	return exists(dir) && slices.ContainsFunc(arrivals, func(a arrival) bool {
		return exists(filepath.Join(dir, a.folder())) || a.formerly != "" && exists(filepath.Join(dir, a.formerly))
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (a arrival) folder() string { return (&lockfile.Entry{Name: a.name, As: a.As}).Folder() }

// vet passes the lock's new skills through the gate, and holds them against what is installed.
func (j *importJob) vet(ctx context.Context, lock *lockfile.Lock) error {
	var fresh []*lockfile.Entry
	for _, e := range lock.Entries {
		if err, done := j.vetted[j.pin(e, lock)]; err != nil {
			return err
		} else if !done && !j.isLocked(e) {
			fresh = append(fresh, e)
		}
	}
	f := &fetcher{job: j.job, use: func(a *admitted) error {
		wanted, err := j.listing(a)
		// Other tools rename a skill's folder, but not the name in its SKILL.md.
		plain, unnamed := wanted, *a.entry
		if unnamed.As = ""; err == nil && a.entry.As != "" {
			plain, err = j.listing(&admitted{Pass: a.Pass, entry: &unnamed, copy: a.copy})
		}
		if err != nil {
			return err
		}
		err = j.claimFolders(a.entry, wanted, plain)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.vetted[j.pin(a.entry, lock)] = err
		return nil
	}}
	if err := f.fetch(ctx, fresh); err != nil {
		return err
	}
	for _, e := range fresh {
		if err := j.vetted[j.pin(e, lock)]; err != nil {
			return err
		}
	}
	return nil
}

// claimFolders marks the folders that can be written anew without a loss. One
// that is exactly right needs no mark: any install adopts it.
func (j *importJob) claimFolders(e *lockfile.Entry, wanted, plain installer.Listing) error {
	paths := j.foldersOf(e)
	for _, path := range paths {
		folder, err := installer.Look(path)
		if err != nil {
			return err
		}
		actual, err := folder.Read()
		if err != nil {
			return err
		}
		target := realPath(path, 0)
		isLink := target != path && slices.Contains(paths, target) // its files are judged where they lie
		_, ours := j.workspace.State[path]
		edits := slices.DeleteFunc(plain.Edits(actual), func(e installer.Edit) bool {
			return e.How == "deleted" && importer.Dropped(e.Path) || e.How == "edited" && linksToCopy(path, e.Path, plain)
		})
		switch {
		case ours, folder.Empty(), !isLink && slices.Equal(actual, wanted):
		case isLink, len(edits) == 0:
			j.mu.Lock()
			j.takeOver[path] = folder.Stamp
			j.mu.Unlock()
		case !j.Force:
			err := fault.Detail(fmt.Errorf("%s differs from %s", j.relative(path), e), describeEdits(edits)...)
			return fault.Hint(err, "the folder is untouched; `skillpkg import%s --force` moves it to a backup", j.globalFlag())
		}
	}
	return nil
}

// linksToCopy reports whether a folder's file is a link to the wanted bytes. dotagents
// installs a repository's symlinks as links into its cache.
func linksToCopy(dir, name string, wanted installer.Listing) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > artifact.MaxBytes {
		return false
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	sum := artifact.DigestOf(data).Hex()
	return err == nil && slices.ContainsFunc(wanted, func(f installer.FileSum) bool { return f.Path == name && f.Sum == sum })
}

func (j *importJob) warnOfArrival(a arrival) {
	if a.drift != nil {
		j.warn(a.drift)
	}
	if a.formerly == "" || a.formerly == "." || a.formerly == a.folder() {
		return
	}
	for _, dir := range j.dirs {
		if old := filepath.Join(dir, a.formerly); exists(old) {
			j.warn(fault.Hint(fmt.Errorf("%s is installed as %s, and %s is left in place", a.name, a.folder(), j.relative(old)),
				"if that is the old copy, delete it, or agents will see the skill twice"))
		}
	}
}
