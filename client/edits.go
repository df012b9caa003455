package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// localEdits is a skill as its author and as the user have it, both under the author's name.
type localEdits struct {
	original, edited artifact.Stream
	folders          map[string]installer.Listing // those with edits that the patch lacks
}

// readEdits compares the agents' copies of a locked skill with its artifact.
func (j *job) readEdits(ctx context.Context, locked *lockfile.Entry) (*localEdits, error) {
	local := &localEdits{folders: map[string]installer.Listing{}}
	e := *locked
	e.Patch = j.patchOf(e.Name).digest
	if e.Source().Kind == lockfile.Local {
		if err := j.followLocal(&e); err != nil {
			return nil, fault.Hint(err, "run `skillpkg install`")
		}
	}
	var wanted installer.Listing
	var err error
	local.original, err = j.peek(ctx, &e, func(a *admitted) (err error) {
		wanted, err = j.listing(a)
		return err
	})
	if err != nil {
		return nil, err
	}
	if local.edited, err = j.patched(&e, local.original); err != nil {
		return nil, err
	}
	var chosen *installer.Folder
	for _, path := range j.foldersOf(&e) {
		folder, err := installer.Look(path)
		if err != nil {
			return nil, err
		}
		actual, err := j.unsaved(&e, wanted, folder)
		if err != nil {
			return nil, err
		} else if actual == nil {
			continue
		}
		if chosen != nil && !slices.Equal(actual, local.folders[chosen.Path]) {
			err := fmt.Errorf("%s is edited differently in %s and %s", e.Name, j.relative(chosen.Path), j.relative(path))
			return nil, fault.Hint(fault.Detail(err, describeEdits(local.folders[chosen.Path].Edits(actual))...),
				"bring the edits together in one folder and delete the other, which then follows")
		}
		chosen, local.folders[path] = folder, actual
	}
	if chosen == nil {
		return local, nil
	}
	base, err := local.edited.List(func(path string) bool { return path == artifact.DocName || skill.IsLitter(path) })
	if err != nil {
		return nil, err
	}
	files, err := editedFiles(chosen, base, e.As)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.relative(chosen.Path), err)
	}
	local.edited = artifact.StreamOf(files)
	return local, nil
}

// unsaved returns what a folder holds if that has edits beyond wanted, or else nil.
func (j *job) unsaved(e *lockfile.Entry, wanted installer.Listing, folder *installer.Folder) (installer.Listing, error) {
	actual, err := folder.Read()
	record, ours := j.workspace.State[folder.Path]
	// With its patch file lost, the folder is all that is left of the edits.
	p := j.patchOf(e.Name)
	lost := p.name != "" && !p.exists && record.Version == e.Version.String()
	switch {
	case err != nil || folder.Empty() || slices.Equal(actual, wanted):
		return nil, err
	case lost || !ours && j.locked.Get(e.Name).Patch == e.Patch:
		return actual, nil
	case slices.Equal(actual, record.Files):
		return nil, nil
	case !slices.Equal(record.Files, wanted):
		// A patch made from this folder would undo what it has not yet received.
		err := fmt.Errorf("%s: its locked version or its patch has changed since %s was installed and edited", e.Name, j.relative(folder.Path))
		return nil, fault.Hint(err, "`skillpkg install --force` moves the folder to a backup; carry the edits over from there")
	}
	return actual, nil
}

// editedFiles reads a folder that was installed from base, under the alias
// as if any. Of base it opens only SKILL.md and litter.
func editedFiles(folder *installer.Folder, base []artifact.File, as string) ([]artifact.File, error) {
	files, err := folder.Files(base)
	if err != nil {
		return nil, err
	}
	// A folder's listing leaves out litter, also what the author ships.
	for _, f := range base {
		if skill.IsLitter(f.Path) {
			files = append(files, f)
		}
	}
	if err := artifact.CheckFiles(files); err != nil || as == "" {
		return files, err
	}
	isDoc := func(f artifact.File) bool { return f.Path == artifact.DocName }
	doc := &files[slices.IndexFunc(files, isDoc)]
	before, baseErr := base[slices.IndexFunc(base, isDoc)].Read()
	edited, err := doc.Read()
	if err = errors.Join(baseErr, err); err == nil {
		edited, err = undoRename(edited, before, as)
	}
	*doc = artifact.NewFile(doc.Path, doc.Executable, edited)
	return files, err
}

// undoRename gives an edited SKILL.md the name line of base again.
func undoRename(edited, base []byte, as string) ([]byte, error) {
	renamed, err := skill.Rename(base, as)
	if err != nil {
		return nil, err
	}
	if again, err := skill.Rename(edited, as); err != nil {
		return nil, err
	} else if !bytes.Equal(again, edited) {
		return nil, fault.Hint(fmt.Errorf("the name line of %s is edited, but the alias %q sets it", artifact.DocName, as), "put it back, and rename with `skillpkg install --as`")
	}
	sides := map[diff.Kind][]byte{}
	for _, h := range diff.Hunks(string(renamed), string(base), 0) {
		for _, line := range h.Lines {
			sides[line.Kind] = append(sides[line.Kind], line.Text...)
		}
	}
	undone := bytes.Replace(edited, sides[diff.Delete], sides[diff.Insert], 1)
	if again, err := skill.Rename(undone, as); err == nil && bytes.Equal(again, edited) && bytes.Contains(edited, sides[diff.Delete]) {
		return undone, nil
	}
	// The line has moved, or has other line ends now.
	doc, err := skill.Parse(base, as)
	if err != nil {
		return nil, err
	}
	return skill.Rename(edited, cmp.Or(doc.RawName, as))
}
