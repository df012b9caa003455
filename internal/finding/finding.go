// Package finding holds what a check has to say about a file, and writes it as
// text, JSON or SARIF.
package finding

import (
	"cmp"
	"slices"
)

// A Level says how much a finding matters.
type Level string

// The levels. Block and Error both fail a command; Block also stops an install.
const (
	Block   Level = "block"
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// A Finding is one thing that a rule found.
type Finding struct {
	Skill       string `json:"skill,omitempty"`
	Rule        string `json:"rule"`
	Level       Level  `json:"level"`
	Message     string `json:"message"`
	File        string `json:"file"`              // slash-separated
	Line        int    `json:"line,omitempty"`    // from 1; 0 means the whole file
	Excerpt     string `json:"excerpt,omitempty"` // safe to show
	Mend        string `json:"mend,omitempty"`    // what to do about it
	Fixable     bool   `json:"fixable,omitempty"` // --fix does that
	Fingerprint string `json:"fingerprint,omitempty"`
	Waived      string `json:"waived,omitempty"` // the reason, if a waiver covers it
}

// Sort orders findings by file, line and rule.
func Sort(all []Finding) {
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Skill, b.Skill))
	})
}

// Count returns how many findings of a level are not waived.
func Count(all []Finding, level Level) (n int) {
	for _, f := range all {
		if f.Level == level && f.Waived == "" {
			n++
		}
	}
	return n
}
