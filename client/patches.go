package client

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/patch"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A savedPatch is a patch file that the manifest names.
type savedPatch struct {
	projectFile
	name   string          // as the manifest has it
	digest artifact.Digest // empty if there is no such file
}

func digestOfPatch(data []byte) artifact.Digest { return artifact.DigestOf(patch.Normalize(data)) }

// loadPatches reads the patch files. One that is missing stops only the commands that need it.
func (j *job) loadPatches() error {
	j.patches = map[string][]savedPatch{}
	for name, p := range j.manifest.Patches {
		file, err := j.readInside(p.File)
		if err != nil {
			return fmt.Errorf("the patch of %s: %w", name, err)
		}
		saved := savedPatch{projectFile: file, name: p.File}
		if file.exists {
			saved.digest = digestOfPatch(file.data)
		}
		j.patches[name] = []savedPatch{saved}
	}
	return nil
}

// readInside reads a patch or its attributes, unless a link that came with a clone leads elsewhere.
func (j *job) readInside(name string) (projectFile, error) {
	path := j.path(name)
	if filepath.IsAbs(j.relative(realPath(filepath.Dir(path), 0))) {
		return projectFile{}, fmt.Errorf("%s lies outside the project", name)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return projectFile{}, fmt.Errorf("%s is not a regular file", name)
	} else if err == nil && info.Size() > patch.MaxBytes {
		return projectFile{}, fault.TooLarge.New("%s is over the limit of 192 MiB", name)
	}
	return j.read(name)
}

// patchOf returns the patch that the manifest now gives a skill, or the zero value.
func (j *job) patchOf(name string) savedPatch {
	if _, ok := j.manifest.Patches[name]; !ok {
		return savedPatch{}
	}
	return j.patches[name][len(j.patches[name])-1]
}

// checkFrozenPatches holds the patch files to the lockfile, as any other content.
func (j *job) checkFrozenPatches() error {
	for _, e := range j.locked.Entries {
		var err error
		switch p := j.patchOf(e.Name); {
		case !j.Frozen || p.digest == e.Patch:
			continue
		case p.name == "":
			err = fault.Refused.New("%s: %s pins a patch, but %s names none", e, lockfile.FileName, manifest.FileName)
		case !p.exists:
			return fault.Refused.New("%w", errPatchMissing(e.Name, p))
		default:
			err = fault.Refused.New("%s: %s is not the patch that %s pins", e, p.name, lockfile.FileName)
		}
		return fault.Hint(err, "if the change is meant, run `skillpkg install`, and commit the lockfile")
	}
	return nil
}

func errPatchMissing(name string, p savedPatch) error {
	return fault.Hint(fmt.Errorf("%s: its patch %s is missing", name, p.name),
		"`skillpkg patch %s` writes it again from the installed folder, and with --remove goes on without it", name)
}

// settlePatches sees that each patch has its file and its skill. The patch of a
// skill that goes leaves the manifest with it.
func (j *job) settlePatches(lock *lockfile.Lock) error {
	for _, name := range slices.Sorted(maps.Keys(j.manifest.Patches)) {
		switch p := j.patchOf(name); {
		case lock.Get(name) == nil && j.locked.Get(name) != nil:
			delete(j.manifest.Patches, name)
			j.warn(fmt.Errorf("%s is left in place, though %s is gone", p.name, name))
		case lock.Get(name) == nil:
			j.warn(fmt.Errorf("%s has a patch for %s, which the project does not use", manifest.FileName, name))
		case !p.exists:
			return errPatchMissing(name, p)
		}
	}
	return nil
}

// patchedFiles streams a skill's files with its patch.
func (j *job) patchedFiles(a *admitted, visit func(artifact.File, io.Reader) error) error {
	files, err := j.patched(a.entry, a.readFiles)
	if err != nil {
		return err
	}
	return files(visit)
}

// patched returns the author's files with the patch that e pins, if any.
func (j *job) patched(e *lockfile.Entry, original artifact.Stream) (artifact.Stream, error) {
	if e.Patch == "" {
		return original, nil
	}
	at := slices.IndexFunc(j.patches[e.Name], func(p savedPatch) bool { return p.digest == e.Patch })
	if at < 0 {
		return nil, fmt.Errorf("the patch that %s was locked with has changed", e)
	}
	saved := j.patches[e.Name][at]
	unfit := func(err error) error {
		return projectError{fault.Hint(err, "mend the patch file, or set it aside with `skillpkg patch --remove %s` and edit afresh", e.Name)}
	}
	p, err := patch.Parse(saved.data)
	if err != nil {
		return nil, unfit(fmt.Errorf("%s: %w", saved.name, err))
	}
	files, err := p.Read(original)
	if err != nil {
		return nil, err
	}
	patched, err := p.Apply(files)
	if err != nil {
		err = fmt.Errorf("%s does not apply to %s: %w", saved.name, e, err)
		if old := j.locked.Get(e.Name); old != nil && old.Version.Compare(e.Version) != 0 {
			err = fault.Hint(err, "`skillpkg diff %s %s` shows what the author changed", e.Name, e.Version)
		}
		return nil, unfit(err)
	}
	return patched, nil
}

// setPatch has the job's commit write a skill's patch, and returns its file's name.
func (j *job) setPatch(name string, data []byte) (string, error) {
	saved := j.patchOf(name)
	if saved.name == "" {
		var err error
		if saved, err = j.newPatchFile(name, data); err != nil {
			return "", err
		}
		j.manifest.Patches[name] = manifest.Patch{File: saved.name}
	} else if note, _, ok := bytes.Cut(patch.Normalize(saved.data), []byte("diff --git ")); ok && len(note) > 0 {
		data = slices.Concat(note, data) // people say there why they patch
	}
	if err := saved.replace(j.workspace, data); err != nil {
		return "", err
	}
	saved.data, saved.exists, saved.digest = data, true, digestOfPatch(data)
	j.patches[name] = append(j.patches[name], saved)
	return saved.name, nil
}
