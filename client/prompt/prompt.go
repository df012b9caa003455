// Package prompt writes the list that tells an agent which skills it has: one
// line each, so that a hundred skills cost little context.
package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Skill is one line of the list.
type Skill struct {
	Name        string `json:"name"` // as agents know it, without the namespace
	Namespace   string `json:"namespace"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description"`
	Location    string `json:"location,omitempty"` // of its SKILL.md
	Release     string `json:"-"`                  // name@version, for the usage log
}

// A Format is a way to write the list.
type Format string

// The formats.
const (
	XML      Format = "xml"
	Markdown Format = "markdown"
	JSON     Format = "json"
)

var escapeXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Render writes skills grouped by namespace. A description cannot break out of its line.
func Render(skills []Skill, format Format) string {
	skills = slices.SortedStableFunc(slices.Values(skills), func(a, b Skill) int { return cmp.Compare(a.Namespace, b.Namespace) })
	var b strings.Builder
	b.WriteString(map[Format]string{XML: "<available_skills>\n", Markdown: "# Available skills\n", JSON: "["}[format])
	for i, s := range skills {
		s.Description = strings.Join(strings.Fields(s.Description), " ")
		startsGroup := s.Namespace != "" && (i == 0 || skills[i-1].Namespace != s.Namespace)
		switch format {
		case XML:
			if startsGroup {
				fmt.Fprintf(&b, "<!-- %s -->\n", s.Namespace)
			}
			b.WriteString("<skill>" + element("name", s.Name) + element("description", s.Description) + element("location", s.Location) + "</skill>\n")
		case Markdown:
			if startsGroup {
				fmt.Fprintf(&b, "\n## %s\n\n", s.Namespace)
			}
			if fmt.Fprintf(&b, "- **%s**: %s", s.Name, s.Description); s.Location != "" {
				fmt.Fprintf(&b, " (`%s`)", s.Location)
			}
			b.WriteByte('\n')
		case JSON:
			line, _ := json.Marshal(s) // only strings
			if i > 0 {
				b.WriteByte(',')
			}
			b.WriteString("\n" + string(line))
		}
	}
	b.WriteString(map[Format]string{XML: "</available_skills>\n", JSON: "\n]\n"}[format])
	return b.String()
}

func element(name, text string) string {
	if text == "" {
		return ""
	}
	return "<" + name + ">" + escapeXML.Replace(text) + "</" + name + ">"
}

// shortest is the fewest characters at which a description still says when to use a skill.
const shortest = 80

// Fit makes the list cost at most budget tokens. It first cuts the longest
// descriptions to one length, and only then leaves skills out, from the end.
func Fit(skills []Skill, format Format, budget int) (fitted []Skill, shortened int) {
	fits := func(list []Skill) bool { return skill.Tokens(Render(list, format)) <= budget }
	longest := shortest
	for _, s := range skills {
		longest = max(longest, len(s.Description))
	}
	tooLong := sort.Search(longest-shortest+1, func(extra int) bool { return !fits(cut(skills, shortest+extra)) })
	fitted = cut(skills, shortest+max(0, tooLong-1))
	fitted = fitted[:sort.Search(len(fitted), func(n int) bool { return !fits(fitted[:n+1]) })]
	for i, s := range fitted {
		if s.Description != skills[i].Description {
			shortened++
		}
	}
	return fitted, shortened
}

func cut(skills []Skill, length int) []Skill {
	skills = slices.Clone(skills)
	for i, s := range skills {
		if runes := []rune(s.Description); len(runes) > length {
			skills[i].Description = string(runes[:length-1]) + "…"
		}
	}
	return skills
}
