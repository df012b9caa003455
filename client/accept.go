package client

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Concern is something about an update that a person must accept.
type Concern struct {
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Details []string `json:"details,omitempty"`

	entry *lockfile.Entry
}

// requireAcceptance stops the job before its commit, unless the user accepts
// that the new entry e is as what says, such as "has a new signer".
func (j *job) requireAcceptance(e *lockfile.Entry, what string, details ...string) {
	c := Concern{e.Name, fmt.Sprintf("%s %s", e, what), details, e}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.ContainsFunc(j.report.Accepted, func(o Concern) bool { return o.Summary == c.Summary }) {
		j.report.Accepted = append(j.report.Accepted, c)
	}
}

// obtainAcceptance puts all the concerns to the user at once.
func (j *job) obtainAcceptance() error {
	concerns := j.report.Accepted
	if len(concerns) == 0 {
		return nil
	}
	slices.SortFunc(concerns, func(a, b Concern) int { return strings.Compare(a.Summary, b.Summary) })
	var lines []string
	for _, c := range concerns {
		lines = append(lines, c.Summary)
		for _, detail := range c.Details {
			lines = append(lines, "  "+detail)
		}
	}
	if j.Accept || j.Asker != nil && !j.DryRun && j.Asker.Confirm("Accept this?", lines...) {
		return nil
	}
	err := fault.Detail(fault.Refused.New("%s", concerns[0].Summary), concerns[0].Details...)
	if len(concerns) > 1 {
		err = fault.Detail(fault.Refused.New("%s; %d changes need your consent", concerns[0].Summary, len(concerns)), lines...)
	}
	// A new dependency has no locked version to compare with.
	at := slices.IndexFunc(concerns, func(c Concern) bool { return j.locked.Get(c.Name) != nil })
	if at < 0 {
		return fault.Hint(err, "if you trust it, run the command again with --accept")
	}
	e := concerns[at].entry
	incoming := e.Version.String()
	if e.Git != "" && e.Tag == "" { // no tag has a branch's version
		incoming = "latest"
	}
	return fault.Hint(err, "look it over with `skillpkg diff%s %s %s`, then run the command again with --accept", j.globalFlag(), e.Name, incoming)
}

// checkSigners stops an update that none of the skill's last publishers has signed.
func (j *job) checkSigners(a *admitted) {
	old := j.locked.Get(a.entry.Name)
	if old == nil || j.isLocked(a.entry) {
		return
	}
	before, now := gate.Publishers(old.Signers), gate.Publishers(a.Signers)
	signedBefore := func(signer string) bool {
		return slices.ContainsFunc(before, func(earlier string) bool { return gate.SameSigner(earlier, signer) })
	}
	switch was := "before: " + strings.Join(before, ", "); {
	case len(before) == 0, slices.ContainsFunc(now, signedBefore):
	case len(now) == 0:
		j.requireAcceptance(a.entry, "has no publisher's signature, though "+old.Version.String()+" had one", was)
	default:
		j.requireAcceptance(a.entry, "has a new signer", was, "now:    "+strings.Join(now, ", "))
	}
}

// warnOfUncovered speaks up when a skill under a trust rule brings in one that is under none.
func (j *job) warnOfUncovered(lock *lockfile.Lock) {
	for _, e := range lock.Entries {
		for _, name := range e.Dependencies {
			if other := lock.Get(name); j.gate.Covers(e) && !j.gate.Covers(other) && other.Source().Kind != lockfile.Local && (!j.isLocked(e) || !j.isLocked(other)) {
				j.warn(fault.Hint(fmt.Errorf("%s is under a trust rule, but needs %s, which no rule covers", e.Name, name),
					"to demand its publisher's signature too: skillpkg trust add %s KEYFILE", name))
			}
		}
	}
}
