// Package importer reads the files of other skill managers. It does no I/O:
// bytes in, a list of what they ask for out.
package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// MaxFileBytes bounds one imported file.
const MaxFileBytes = 8 << 20

// A Want is one entry of another tool's file. One of Git, OCI and Local is set.
type Want struct {
	Label string // how the file names it, without credentials

	Git   string // a URL
	OCI   string // a repository
	Local string // a folder, relative to the file
	Path  string // below Git or Local: a skill's folder, or one that holds skills

	Names   []string // the skills to take; with none, all
	Exclude []string
	As      string // the name that it is installed under

	// What the user follows: a branch, tag, commit or digest, or else a range.
	Ref, Range string

	// What the tool recorded of the files that it installed, if anything.
	Commit, Digest string
	Hash           string // see HashMatches
}

// A Skip is something in a file that has no counterpart in skillpkg.
type Skip struct{ What, Why string }

// A Result is all that one tool's files say.
type Result struct {
	Agents  []string
	Wants   []Want
	Skipped []Skip
}

func (r *Result) skip(what, why string, args ...any) {
	r.Skipped = append(r.Skipped, Skip{what, fmt.Sprintf(why, args...)})
}

// A Format is one tool's files.
type Format struct {
	File string
	Lock string // the optional file beside it
	// Where the tool keeps it: in a project, or in the user's ~/.agents.
	Project, Global bool

	parse func(file, lock source) (*Result, error)
}

// Formats lists what can be imported. Those that record commits come first.
func Formats() []Format {
	return []Format{
		{File: "apm.yml", Lock: "apm.lock.yaml", Project: true, parse: parseAPM},
		{File: "agents.toml", Lock: "agents.lock", Project: true, Global: true, parse: parseDotagents},
		{File: "toolhive.lock.yaml", Project: true, parse: parseToolHive},
		{File: "skills-lock.json", Project: true, parse: parseSkills},
		{File: ".skill-lock.json", Global: true, parse: parseSkills},
	}
}

// Parse reads the format's file, and its lock unless that is nil.
func (f Format) Parse(file, lock []byte) (*Result, error) {
	return f.parse(source{f.File, file}, source{f.Lock, lock})
}

type source struct {
	name string
	data []byte
}

// decode leaves v as it is if there is no such file.
func (s source) decode(unmarshal func([]byte, any) error, v any) error {
	if s.data == nil {
		return nil
	}
	if len(s.data) > MaxFileBytes {
		return fault.TooLarge.New("%s is over the limit of 8 MiB", s.name)
	}
	content, err := text.Decode(s.data)
	if err != nil {
		return fault.Invalid.New("%s: %w", s.name, err)
	}
	switch {
	case strings.TrimSpace(content) == "":
		return fault.Invalid.New("%s is empty", s.name)
	case strings.Contains("\n"+content, "\n<<<<<<< "):
		return fault.Invalid.New("%s has a merge conflict", s.name)
	}
	err = unmarshal([]byte(content), v)
	lineAt := func(offset int64) int { return 1 + strings.Count(content[:min(int(offset), len(content))], "\n") }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.Invalid.New("%s:%d: %w", s.name, lineAt(syntax.Offset), err)
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.Invalid.New("%s:%d: %s is of the wrong type: %s", s.name, lineAt(mismatch.Offset), cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	} else if fault.KindOf(err) == fault.Invalid {
		return err // tomlfile has worded it
	} else if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fault.Invalid.New("%s: %s", s.name, mismatch.Errors[0])
	} else if err != nil {
		return fault.Invalid.New("%s: %w", s.name, err)
	}
	return nil
}

func (s source) decodeTOML(v any) error {
	return s.decode(func(data []byte, v any) error { return tomlfile.DecodePart(s.name, data, v) }, v)
}

func (s source) errVersion(got, newest int) error {
	return fault.Invalid.New("%s is of version %d, and skillpkg reads 1 to %d", s.name, got, newest)
}

// gitURL completes a shorthand such as oak/kit or git.example.com/oak/kit.
func gitURL(repo, host string) string {
	first, _, _ := strings.Cut(repo, "/")
	switch {
	case isURL(repo):
		return repo
	case !strings.ContainsAny(first, ".:"):
		repo = cmp.Or(host, "github.com") + "/" + repo
	}
	return "https://" + strings.TrimSuffix(strings.TrimRight(repo, "/"), ".git") + ".git"
}

func isURL(s string) bool {
	first, _, _ := strings.Cut(s, "/")
	return strings.Contains(s, "://") || strings.Contains(first, "@") && strings.Contains(first, ":")
}

// repoKey is the same for all the ways to write one repository.
func repoKey(url string) string {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	} else {
		url = strings.Replace(url, ":", "/", 1)
	}
	host, rest, _ := strings.Cut(url, "/")
	host, _, _ = strings.Cut(host[strings.LastIndex(host, "@")+1:], ":")
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(rest, "/"), ".git"))
}

// redact drops the user and password from a URL.
func redact(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	host, _, _ := strings.Cut(rest, "/")
	if !ok {
		return s
	}
	return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
}

// folder cleans a path as any system writes it, and takes a SKILL.md for its folder.
func folder(p string) string {
	if p == "" {
		return ""
	}
	if p = path.Clean(strings.ReplaceAll(p, `\`, "/")); strings.EqualFold(path.Base(p), "SKILL.md") {
		return path.Dir(p)
	}
	return p
}

// addAgents takes agents by the short names that APM and dotagents use.
func (r *Result) addAgents(names []string) {
	for _, name := range names {
		switch name = strings.ToLower(strings.TrimSpace(name)); name {
		case "", "all", "minimal": // the project's folders tell
		case "claude":
			r.Agents = append(r.Agents, "claude-code")
		case "copilot", "vscode":
			r.Agents = append(r.Agents, "github-copilot")
		case "gemini":
			r.Agents = append(r.Agents, "gemini-cli")
		case "kiro":
			r.Agents = append(r.Agents, "kiro-cli")
		case "agents", "agent-skills":
			r.Agents = append(r.Agents, "codex")
		default:
			r.Agents = append(r.Agents, name)
		}
	}
}
