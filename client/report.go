package client

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Report says what a command did or, in a dry run, would do.
type Report struct {
	Skills   int                `json:"skills"`  // how many the project has now
	Folders  []string           `json:"folders"` // where agents find them
	Changes  []Change           `json:"changes"`
	Backups  []installer.Backup `json:"backups,omitempty"`
	Vendor   string             `json:"vendor,omitempty"` // the vendor folder, if it was brought in step
	Accepted []Concern          `json:"accepted,omitempty"`
	Warnings []Warning          `json:"warnings,omitempty"`

	written map[string]bool
}

// A Change is what happened to one skill.
type Change struct {
	Action  Action `json:"action"`
	Name    string `json:"name"`
	Version string `json:"version"`
	From    string `json:"from,omitempty"` // the version before an update
	As      string `json:"as,omitempty"`
	Patched bool   `json:"patched,omitempty"`
}

// An Action is a kind of Change.
type Action string

// The actions.
const (
	Added    Action = "added"     // new in the lockfile
	Updated  Action = "updated"   // another version, source, name or patch
	Restored Action = "installed" // written as the lockfile had it
	Removed  Action = "removed"
)

// A Warning is a trouble that did not stop the command. It may carry hints.
type Warning struct{ Err error }

// MarshalJSON gives the message and its details.
func (w Warning) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Message string   `json:"message"`
		Details []string `json:"details,omitempty"`
	}{w.Err.Error(), fault.Details(w.Err)})
}

func (j *job) noteWritten(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.report.written == nil {
		j.report.written = map[string]bool{}
	}
	j.report.written[name] = true
}

func (j *job) summarize(lock *lockfile.Lock, backups []installer.Backup) {
	r := &j.report
	r.Skills, r.Changes = len(lock.Entries), []Change{}
	for _, dir := range j.dirs {
		r.Folders = append(r.Folders, j.relative(dir))
	}
	for _, b := range backups {
		r.Backups = append(r.Backups, installer.Backup{From: j.relative(b.From), To: j.relative(b.To)})
	}
	for _, e := range lock.Entries {
		change := Change{Name: e.Name, Version: e.Version.String(), As: e.As, Patched: e.Patch != ""}
		switch old := j.locked.Get(e.Name); {
		case old == nil:
			change.Action = Added
		case !j.isLocked(e) || old.As != e.As || old.Patch != e.Patch:
			change.Action, change.From = Updated, old.Version.String()
		case r.written[e.Name]:
			change.Action = Restored
		default:
			continue
		}
		r.Changes = append(r.Changes, change)
	}
	for _, old := range j.locked.Entries {
		if lock.Get(old.Name) == nil && j.locked.Get(old.Name) == old {
			r.Changes = append(r.Changes, Change{Action: Removed, Name: old.Name, Version: old.Version.String()})
		}
	}
	slices.SortFunc(r.Warnings, func(a, b Warning) int { return strings.Compare(a.Err.Error(), b.Err.Error()) })
}
