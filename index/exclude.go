package index

import (
	"path"
	"slices"
	"strings"
)

// patterns are gitignore patterns. go-git's matcher is not used because it
// reads backslashes differently on Windows, and a layer must be the same
// everywhere.
type patterns []pattern

type pattern struct {
	parts           []string
	negate, dirOnly bool
}

func parseExclude(lines []string) patterns {
	var all patterns
	for _, line := range lines {
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negate = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, not the folder itself
		}
		// git matches nothing with "./drafts", but its author means "/drafts".
		line = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/")
		p.parts = strings.Split(strings.ReplaceAll(line, "[!", "[^"), "/")
		all = append(all, p)
	}
	return all
}

// match reports whether a path is excluded, given that its parents are not.
func (ps patterns) match(parts []string, isDir bool) bool {
	for _, p := range slices.Backward(ps) {
		if (isDir || !p.dirOnly) && p.match(parts) {
			return !p.negate
		}
	}
	return false
}

// match backs up only to the latest **, which keeps it polynomial.
func (p pattern) match(parts []string) bool {
	next, star, resume := 0, -1, 0
	for i := 0; i < len(parts); {
		switch {
		case next < len(p.parts) && p.parts[next] == "**":
			star, resume = next, i
			next++
		case next < len(p.parts) && matchPart(p.parts[next], parts[i]):
			next++
			i++
		case star >= 0:
			resume++
			next, i = star+1, resume
		default:
			return false
		}
	}
	return next == len(p.parts)
}

func matchPart(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // skill.ParseConfig has checked the syntax
	return ok
}
