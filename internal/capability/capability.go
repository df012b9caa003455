// Package capability works out from a skill's files what it can make an agent
// do, and what a new version can do that the old one could not.
package capability

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Kind is a sort of Capability.
type Kind string

// The kinds.
const (
	Hook       Kind = "hook"       // registered with the agent, and run on its events
	Shell      Kind = "shell"      // a command in the body, run when the skill loads
	Plugin     Kind = "plugin"     // the folder is also a Claude Code plugin
	Server     Kind = "server"     // an MCP or language server
	Installer  Kind = "installer"  // OpenClaw's install[]
	Dispatch   Kind = "dispatch"   // a tool called with no model in between
	Script     Kind = "script"     // a program among the files
	Run        Kind = "run"        // [run] in skill.toml
	Unreadable Kind = "unreadable" // a file that may declare any of these, but does not parse
	Tool       Kind = "allowed-tool"
	Permission Kind = "permission" // [permissions] in skill.toml
	Host       Kind = "host"       // named in a URL
)

// RunsCode reports whether capabilities of this kind execute something.
func (k Kind) RunsCode() bool { return k != Tool && k != Permission && k != Host }

// A Capability is one thing that a skill can do. Detail is the skill's own text.
type Capability struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
}

func (c Capability) String() string { return string(c.Kind) + ": " + c.Detail }

func compare(a, b Capability) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Detail, b.Detail))
}

// A Set is capabilities, sorted and without repeats.
type Set []Capability

// RunsCode reports whether the skill brings or starts code of its own.
func (s Set) RunsCode() bool {
	return slices.ContainsFunc(s, func(c Capability) bool { return c.Kind.RunsCode() })
}

// Details returns the details of one kind.
func (s Set) Details(kind Kind) []string {
	var details []string
	for _, c := range s {
		if c.Kind == kind {
			details = append(details, c.Detail)
		}
	}
	return details
}

// A Gain is what a new version adds.
type Gain struct {
	Powers  Set `json:"powers,omitempty"`  // these run code or widen permissions
	Informs Set `json:"informs,omitempty"` // these are only worth knowing
}

// Gained returns what after has that before does not cover.
func Gained(before, after Set) Gain {
	var g Gain
	for _, c := range after {
		switch {
		case before.covers(c):
		case c.Kind == Host:
			g.Informs = append(g.Informs, c)
		default:
			g.Powers = append(g.Powers, c)
		}
	}
	return g
}

func (s Set) has(kind Kind, detail string) bool {
	_, ok := slices.BinarySearchFunc(s, Capability{kind, detail}, compare)
	return ok
}

// covers knows that Bash(git:*) is less than Bash, and a/b less than a.
func (s Set) covers(c Capability) bool {
	if s.has(c.Kind, c.Detail) {
		return true
	}
	if tool, _, ok := strings.Cut(c.Detail, "("); c.Kind == Tool && ok {
		return s.has(Tool, tool)
	}
	if verb, dir, _ := strings.Cut(c.Detail, " "); c.Kind == Permission && (verb == "read" || verb == "write") {
		for ; dir != path.Dir(dir) && path.Base(dir) != ".."; dir = path.Dir(dir) {
			if s.has(Permission, verb+" "+path.Dir(dir)) {
				return true
			}
		}
	}
	return false
}
