package client

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
)

// A Waiver accepts audit findings, and goes into the manifest.
type Waiver struct {
	Fingerprints []string
	Reason       string
}

func (w Waiver) check() error {
	if len(w.Fingerprints) > 0 && strings.TrimSpace(w.Reason) == "" {
		return fault.Usage.New("--waive needs a --reason, for those who read %s", manifest.FileName)
	}
	return nil
}

// screenedFiles is patchedFiles, but refuses a skill that hides text.
func (j *job) screenedFiles(a *admitted, visit func(artifact.File, io.Reader) error) error {
	if a.outgoing {
		return j.patchedFiles(a, visit)
	}
	files, err := j.patched(a.entry, a.readFiles)
	if err != nil {
		return err
	}
	found, err := audit.Screen(files, visit)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(f finding.Finding) bool {
		if slices.Contains(j.Waive.Fingerprints, f.Fingerprint) {
			f.Skill = a.entry.Name
			j.mu.Lock()
			defer j.mu.Unlock()
			j.waived = append(j.waived, f)
			return true
		}
		return j.manifest.Waivers[a.entry.Name][f.Fingerprint] != ""
	})
	if len(found) > 0 {
		return projectError{errHiddenText(a.entry, found)}
	}
	return nil
}

func errHiddenText(e *lockfile.Entry, found []finding.Finding) error {
	const most = 10
	var lines, flags, toPaste []string
	for _, f := range found[:min(len(found), most)] {
		lines = append(lines, fmt.Sprintf("%s: %s [%s]", f.Place(), f.Message, f.Rule), "  "+f.Excerpt)
		if flag := "--waive " + f.Fingerprint; !slices.Contains(flags, flag) {
			flags, toPaste = append(flags, flag), append(toPaste, fmt.Sprintf("  %q = \"WHY\"", f.Fingerprint))
		}
	}
	if len(found) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-most))
	}
	lines = append(lines, "a waiver in "+manifest.FileName+" would read:", fmt.Sprintf("  [waivers.%q]", e.Name))
	err := fault.Refused.New("%s hides text in %s (%s)", e.Name, found[0].Place(), found[0].Rule)
	return fault.Hint(fault.Detail(err, append(lines, toPaste...)...), "if it is harmless, add those lines, or install or update with %s --reason WHY", strings.Join(flags, " "))
}

// waiverPolicy is the part of a pin that has a skill screened again when its waivers change.
func (j *job) waiverPolicy(e *lockfile.Entry) string {
	if len(j.manifest.Waivers)+len(j.Waive.Fingerprints) == 0 {
		return ""
	}
	return strings.Join(append(slices.Sorted(maps.Keys(j.manifest.Waivers[e.Name])), j.Waive.Fingerprints...), " ")
}

// recordWaivers enters in the manifest the findings that the command waived.
func (j *job) recordWaivers() error {
	if err := j.Waive.check(); err != nil {
		return err
	}
	for _, fingerprint := range j.Waive.Fingerprints {
		if j.Frozen {
			return fault.Usage.New("--frozen cannot add a waiver to %s", manifest.FileName)
		}
		if !slices.ContainsFunc(j.waived, func(f finding.Finding) bool { return f.Fingerprint == fingerprint }) {
			return fault.Hint(fault.NotFound.New("there is nothing to waive with the fingerprint %q", fingerprint), "`skillpkg audit` lists the findings, and its --waive takes warnings too")
		}
	}
	for _, f := range j.waived {
		j.manifest.Waive(f.Skill, f.Fingerprint, j.Waive.Reason)
	}
	return nil
}
