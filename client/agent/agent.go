// Package agent knows where each agent looks for skills.
package agent

import (
	_ "embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

//go:embed agents.tsv
var table string

// An Agent is a program that reads skills.
type Agent struct {
	ID      string `json:"id"`
	Project string `json:"project"`          // its folder in a project
	Global  string `json:"global,omitempty"` // its folder for the user, starting with ~ or $XDG
	signs   string // paths that show that the user has it, with commas between
}

// All returns every known agent.
func All() []Agent {
	var all []Agent
	for line := range strings.Lines(table) {
		if cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(cells) == 4 {
			all = append(all, Agent{cells[0], cells[1], cells[2], cells[3]})
		}
	}
	return all
}

// Find returns the agent with this id. An id with a slash, such as
// "./prompts", stands for that folder of the project.
func Find(id string) (Agent, error) {
	if slashed := strings.ReplaceAll(id, `\`, "/"); strings.Contains(slashed, "/") {
		folder := path.Clean(slashed)
		top, _, _ := strings.Cut(strings.ToLower(folder), "/")
		if artifact.CheckPath(folder) != nil || top == "~" || top == ".skillpkg" || top == "skillpkg-vendor" {
			return Agent{}, fault.Usage.New("agent folder %q must be a folder of its own inside the project", id)
		}
		return Agent{ID: "./" + folder, Project: folder}, nil
	}
	var ids []string
	for _, a := range All() {
		if strings.EqualFold(a.ID, id) {
			return a, nil
		}
		ids = append(ids, a.ID)
	}
	err := fault.Usage.New("unknown agent %q", id)
	if i := slices.IndexFunc(ids, func(known string) bool { return strings.Contains(known, strings.ToLower(id)) }); i >= 0 {
		err = fault.Hint(err, "did you mean %q?", ids[i])
	} else if near, ok := text.Nearest(id, ids); ok {
		err = fault.Hint(err, "did you mean %q?", near)
	}
	return Agent{}, fault.Hint(err, "`skillpkg agents` lists them; a folder of your own is written like ./prompts/skills")
}

// defaults cover .claude/skills and .agents/skills between them.
func defaults() []string { return []string{"claude-code", "codex"} }

// Detect returns the agents whose dot folders a project has.
func Detect(root string) []string {
	return matching(func(a Agent) bool {
		dot, _, _ := strings.Cut(a.Project, "/")
		if dot == ".agents" {
			// Many agents share that folder, so each is known by its own: .cursor, .gemini.
			own, _, _ := strings.Cut(strings.TrimPrefix(a.signs, "~/"), ",")
			return strings.HasPrefix(own, ".") && isDir(filepath.Join(root, own)) || a.ID == "codex" && isDir(filepath.Join(root, dot))
		}
		return strings.HasPrefix(dot, ".") && isDir(filepath.Join(root, dot))
	})
}

// DetectGlobal returns the agents that the user has.
func DetectGlobal() []string {
	return matching(func(a Agent) bool {
		return a.Global != "" && a.signs != "" && slices.ContainsFunc(strings.Split(a.signs, ","), func(sign string) bool {
			dir, err := expand(sign)
			return err == nil && isDir(dir)
		})
	})
}

func matching(present func(Agent) bool) []string {
	var ids []string
	for _, a := range All() {
		if present(a) {
			ids = append(ids, a.ID)
		}
	}
	if len(ids) == 0 {
		return defaults()
	}
	return ids
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// GlobalDir returns the folder in which the agent looks for the user's skills.
func (a Agent) GlobalDir() (string, error) {
	if a.Global == "" {
		return "", fmt.Errorf("agent %q has no global folder", a.ID)
	}
	return expand(a.Global)
}

// movedBy names the variables with which agents move their folder in the home folder.
var movedBy = [][2]string{
	{"~/.claude", "CLAUDE_CONFIG_DIR"},
	{"~/.codex", "CODEX_HOME"},
	{"~/.vibe", "VIBE_HOME"},
	{"~/.hermes", "HERMES_HOME"},
	{"~/.autohand", "AUTOHAND_HOME"},
	{"~/.grok", "GROK_HOME"},
	{"~/.sarvam", "SARVAM_HOME"},
	{"$XDG", "XDG_CONFIG_HOME"},
}

func expand(dir string) (string, error) {
	for _, m := range movedBy {
		if rest, ok := strings.CutPrefix(dir+"/", m[0]+"/"); ok && os.Getenv(m[1]) != "" {
			return filepath.Abs(filepath.Join(os.Getenv(m[1]), rest))
		}
	}
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(dir, "$XDG"); ok {
		dir = "~/.config" + rest
	}
	return filepath.Join(home, dir[1:]), err
}
