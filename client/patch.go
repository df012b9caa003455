package client

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/patch"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

const patchDir = "patches"

// PatchOptions say what to do with a skill's patch.
type PatchOptions struct {
	Options
	Name   string
	Remove bool // drop the patch, and restore the author's files
}

// A PatchReport says what Patch did.
type PatchReport struct {
	*Report
	Name    string       `json:"name"`
	Outcome PatchOutcome `json:"outcome"`
	File    string       `json:"file,omitempty"`
}

// A PatchOutcome is what became of a patch.
type PatchOutcome string

// The outcomes.
const (
	PatchSaved     PatchOutcome = "saved"
	PatchDropped   PatchOutcome = "dropped"
	PatchUnchanged PatchOutcome = "unchanged" // there was nothing new to save
)

// Patch saves the edits to an installed skill as a patch file, which every
// later install applies, and brings the other agents' copies in step.
func (p *Project) Patch(ctx context.Context, opts PatchOptions) (*PatchReport, error) {
	r := &PatchReport{}
	var err error
	r.Report, err = p.run(ctx, opts.Options, func(j *job) error {
		e, err := j.findLocked(opts.Name)
		if err != nil {
			return err
		}
		j.strict, j.eager = true, []string{e.Name}
		old := j.patchOf(e.Name)
		r.Name, r.File, r.Outcome = e.Name, old.name, PatchUnchanged
		if opts.Remove {
			if old.name == "" {
				return fault.NotFound.New("%s has no patch", e.Name)
			}
			r.Outcome = PatchDropped
			return j.dropPatch(e.Name)
		}
		local, err := j.readEdits(ctx, e)
		if err != nil || len(local.folders) == 0 && (old.exists || old.name == "") {
			return err
		}
		data, err := patch.Make(local.original, local.edited)
		if err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
		// Once saved, the edits are no longer in the way.
		for path, files := range local.folders {
			record, ours := j.workspace.State[path]
			j.workspace.State[path] = installer.Record{Name: e.Name, Version: e.Version.String(), Adopted: !ours || record.Adopted, Files: files}
		}
		if len(data) == 0 {
			r.Outcome = PatchDropped
			return j.dropPatch(e.Name)
		}
		r.Outcome = PatchSaved
		r.File, err = j.setPatch(e.Name, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// findLocked returns the lock entry of the skill that a person means.
func (j *job) findLocked(typed string) (*lockfile.Entry, error) {
	name, err := j.findName(typed)
	if err != nil {
		return nil, err
	}
	if e := j.locked.Get(name); e != nil {
		return e, nil
	}
	return nil, fault.Hint(fault.NotFound.New("%s is not installed yet", name), "run `skillpkg install`")
}

// newPatchFile picks a file for a skill's first patch, passing over any that an
// earlier one left, and tells git to leave its line ends alone.
func (j *job) newPatchFile(name string, data []byte) (savedPatch, error) {
	stem := path.Join(patchDir, strings.ReplaceAll(name, "/", "."))
	if artifact.IsDeviceName(path.Base(stem)) {
		stem = path.Join(patchDir, "_"+path.Base(stem))
	}
	saved := savedPatch{name: stem + ".patch"}
	for n := 2; ; n++ {
		var err error
		if saved.projectFile, err = j.readInside(saved.name); err != nil {
			return saved, err
		}
		if !saved.exists || bytes.Equal(saved.data, data) {
			break
		}
		saved.name = fmt.Sprintf("%s.%d.patch", stem, n)
	}
	attributes, err := j.readInside(path.Join(patchDir, ".gitattributes"))
	// By name, since other tools keep their patches in this folder too.
	rule, rules := "/"+path.Base(saved.name)+" -text", attributes.data
	if err != nil || bytes.Contains(rules, []byte(rule)) {
		return saved, err
	}
	if len(rules) > 0 && !bytes.HasSuffix(rules, []byte("\n")) {
		rule = "\n" + rule
	}
	return saved, attributes.replace(j.workspace, slices.Concat(rules, []byte(rule+"\n")))
}

// dropPatch has the job's commit move a skill's patch file to the backups.
func (j *job) dropPatch(name string) error {
	saved := j.patchOf(name)
	delete(j.manifest.Patches, name)
	if !saved.exists {
		return nil
	}
	file, err := installer.Look(saved.path)
	if err == nil {
		j.workspace.Remove(installer.Target{Folder: file, Backup: true})
	}
	return err
}
