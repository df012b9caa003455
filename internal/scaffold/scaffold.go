// Package scaffold writes the first files of a new skill.
package scaffold

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/lint"
	"github.com/skillpkg/skillpkg/internal/skill"
)

//go:embed template
var template embed.FS

// Parts says what a skill gets besides its SKILL.md. A script comes with all
// the rest, and examples need a script to run.
type Parts struct{ Schema, Script, Examples, Evals, Full bool }

// A Skill is what Create made.
type Skill struct {
	Name  string   `json:"name"`
	Path  string   `json:"path"`
	Files []string `json:"files"`
}

// Create makes a skill in dir, which must not exist, and whose last part is the name.
func Create(dir string, parts Parts) (*Skill, error) {
	dir = filepath.Clean(dir)
	name := filepath.Base(dir)
	normal, err := skill.NormalizeName(strings.ReplaceAll(name, "_", "-"))
	if err != nil {
		return nil, fault.Usage.New("%v", err)
	} else if why := lint.NameFault(name); why != "" {
		return nil, fault.Hint(fault.Usage.New("name %q %s", name, why), "try `skillpkg new %s`", filepath.Join(filepath.Dir(dir), normal))
	}
	quoted, err := yaml.Marshal(name) // for names such as 2048 and null
	if err != nil {
		return nil, err
	}
	made := &Skill{name, filepath.ToSlash(dir), []string{skill.DocFile}}
	runs := parts.Script || parts.Examples || parts.Full
	var usage []byte
	if runs {
		made.Files = append(made.Files, skill.ConfigFile, "scripts/main.py", "examples/basic.json")
		usage, _ = template.ReadFile("template/running.md")
	}
	if runs || parts.Schema {
		made.Files = append(made.Files, "schema.json")
	}
	if runs || parts.Evals {
		made.Files = append(made.Files, "evals/triggers.json")
	}
	fill := strings.NewReplacer("{{name}}", strings.TrimSpace(string(quoted)), "{{words}}", strings.ReplaceAll(name, "-", " "), "{{running}}", string(usage))

	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return nil, fault.Hint(fault.Conflict.New("%s exists already", dir), "choose another name; nothing was changed")
	} else if err != nil {
		return nil, err
	}
	for _, file := range made.Files {
		// The suffix keeps this repository from offering the template as a skill.
		data, err := template.ReadFile("template/" + file + ".txt")
		to := filepath.Join(dir, file)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to, []byte(fill.Replace(string(data))), 0o666)); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	return made, nil
}
