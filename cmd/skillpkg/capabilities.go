package main

import (
	"strings"

	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/capability"
)

// describeCapabilities returns a line for each capability, or for each kind of the short ones.
func describeCapabilities(set capability.Set) (lines []string) {
	if !set.RunsCode() {
		lines = append(lines, "no code of its own")
	}
	for i, c := range set {
		switch c.Kind {
		case capability.Host, capability.Script, capability.Tool, capability.Permission:
			if i == 0 || set[i-1].Kind != c.Kind {
				lines = append(lines, audit.Visible(string(c.Kind)+"s: "+strings.Join(abridge(set.Details(c.Kind), 20), ", ")))
			}
		default:
			lines = append(lines, audit.Visible(c.String()))
		}
	}
	return lines
}
