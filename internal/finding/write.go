package finding

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/buildinfo"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Format is a way to print findings. A pointer to one is a command-line flag.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (*Format) Type() string { return "FORMAT" }

// Set reads a format's name.
func (f *Format) Set(name string) error {
	if *f = Format(strings.ToLower(name)); *f != Text && *f != JSON && *f != SARIF {
		return fault.Usage.New("use text, json or sarif")
	}
	return nil
}

// Place returns FILE:LINE.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

// Print writes the findings of a tool, such as "skillpkg audit".
func Print(c *console.Console, format Format, tool string, all []Finding) error {
	switch format {
	case JSON:
		return c.JSON(append([]Finding{}, all...))
	case SARIF:
		return c.JSON(sarif(tool, all))
	}
	for _, f := range all {
		level := console.Red(string(f.Level))
		switch {
		case f.Waived != "":
			level = console.Dim("waived")
		case f.Level == Warning:
			level = console.Yellow(string(f.Level))
		case f.Level == Note:
			level = console.Cyan(string(f.Level))
		}
		c.Printf("%s: %s: %s [%s]", console.Bold(f.Place()), level, f.Message, f.Rule)
		if f.Excerpt != "" {
			c.Printf("    %s", f.Excerpt)
		}
		if f.Fixable {
			c.Printf("    %s %s %s", console.Cyan("mend:"), f.Mend, console.Dim("(--fix does this)"))
		} else if f.Mend != "" {
			c.Printf("    %s %s", console.Cyan("mend:"), f.Mend)
		}
		if f.Waived != "" {
			c.Printf("    %s", console.Dim("reason: "+f.Waived))
		} else if f.Fingerprint != "" && f.Level != Note {
			c.Printf("    %s", console.Dim(fmt.Sprintf("in %s, fingerprint %s", f.Skill, f.Fingerprint)))
		}
	}
	return nil
}

// An object is a part of a SARIF log, which is only ever written.
type object map[string]any

// sarif returns a SARIF 2.1.0 log with one run.
func sarif(tool string, all []Finding) object {
	var ids []string
	rules, results := []object{}, []object{}
	for _, f := range all {
		if !slices.Contains(ids, f.Rule) {
			ids, rules = append(ids, f.Rule), append(rules, object{"id": f.Rule})
		}
		uri := url.URL{Path: f.File}
		if filepath.IsAbs(f.File) {
			uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(f.File, "/")}
		}
		region := object{"startLine": max(f.Line, 1)}
		if f.Excerpt != "" {
			region["snippet"] = object{"text": f.Excerpt}
		}
		result := object{
			"ruleId": f.Rule, "level": f.Level, "message": object{"text": f.Message},
			"locations":  []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri.String()}, "region": region}}},
			"properties": object{"skill": f.Skill},
		}
		if f.Mend != "" {
			result["message"] = object{"text": f.Message + ". Mend: " + f.Mend}
		}
		if f.Level == Block {
			result["level"] = Error
		}
		if f.Fingerprint != "" {
			result["partialFingerprints"] = object{"skillpkg/v1": f.Fingerprint}
		}
		if f.Waived != "" {
			result["suppressions"] = []object{{"kind": "external", "justification": f.Waived}}
		}
		results = append(results, result)
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": tool, "version": buildinfo.Version(), "rules": rules}}, "results": results}},
	}
}
