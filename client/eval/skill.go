// Package eval tells whether a skill does its job: whether its examples give
// their outputs, and whether a model picks it at the right times.
package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/client/prompt"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// A Skill is a folder to evaluate, with its cases.
type Skill struct {
	Name        string
	Version     string // of its tag, else the start of its content digest
	Description string
	Dir         string
	Config      *skill.Config
	Siblings    []prompt.Skill

	schema   *schema.Schema
	examples []example
	cases    []Case
}

// Load reads the skill in dir, or those below it.
func Load(ctx context.Context, dir string) ([]*Skill, error) {
	if strings.EqualFold(filepath.Base(dir), skill.DocFile) {
		dir = filepath.Dir(dir)
	}
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return nil, fault.NotFound.New("there is no folder %s", dir)
	}
	top, _ := index.RootOf(abs)
	folder, err := index.OpenFolder(top)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	below, err := filepath.Rel(top, abs)
	if err != nil {
		return nil, err
	}
	found, err := folder.DiscoverAt(filepath.ToSlash(below))
	if err != nil {
		return nil, err
	}
	for _, problem := range found.Problems {
		if problem.Skipped && !errors.Is(problem, index.ErrOutranked) {
			return nil, problem
		}
	}
	if len(found.Skills) == 0 {
		return nil, fault.Hint(fault.NotFound.New("there is no skill in %s", dir), "name a folder with a SKILL.md")
	}
	tags, _ := git(ctx, top, "tag", "--points-at", "HEAD") // there may be no repository
	beside := map[string][]prompt.Skill{}
	var skills []*Skill
	for _, f := range found.Skills {
		parent := path.Dir(f.Path)
		if beside[parent] == nil {
			beside[parent] = skillsIn(folder.Tree, top, parent)
		}
		s := &Skill{Name: f.Name, Description: f.Description, Config: f.Config, Dir: filepath.Join(top, f.Path), Siblings: beside[parent]}
		for _, other := range found.Skills {
			if path.Dir(other.Path) != parent {
				s.Siblings = append(s.Siblings[:len(s.Siblings):len(s.Siblings)], prompt.Skill{Name: other.Name, Description: other.Description})
			}
		}
		if s.Version, err = versionOf(ctx, folder.Tree, f, s.Dir, strings.Fields(tags)); err != nil {
			return nil, err
		}
		for _, read := range []func() error{s.readSchema, s.readExamples, s.readCases} {
			if err := read(); err != nil {
				return nil, fmt.Errorf("%s: %w", s.Name, err)
			}
		}
		skills = append(skills, s)
	}
	return skills, nil
}

func skillsIn(tree *index.Tree, top, dir string) (skills []prompt.Skill) {
	entries, _ := os.ReadDir(filepath.Join(top, dir)) // what cannot be read is no neighbour
	for _, e := range entries {
		if e.Type().IsRegular() {
			continue
		}
		if s, err := tree.Load(path.Join(dir, e.Name())); err == nil {
			skills = append(skills, prompt.Skill{Name: s.Name, Description: s.Description})
		}
	}
	return skills
}

func versionOf(ctx context.Context, tree *index.Tree, s *index.Skill, dir string, tags []string) (string, error) {
	for _, name := range tags {
		tag, ok := index.ParseTag(name, "")
		if !ok {
			continue
		}
		covers, _ := tree.Covers(tag, s.Name, s.Path) // the digest serves as well
		if edits, err := git(ctx, dir, "status", "--porcelain", "--untracked-files=normal", "."); covers && err == nil && edits == "" {
			return tag.Version.String(), nil
		}
	}
	pkg, err := tree.Pack(s)
	if err != nil {
		return "", err
	}
	layer, err := artifact.WriteLayer(io.Discard, s.Name, pkg.Files)
	if err != nil {
		return "", err
	}
	return "sha256-" + layer.Digest.Hex()[:12], nil
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

func (s *Skill) readSchema() error {
	data, err := os.ReadFile(filepath.Join(s.Dir, schema.File))
	if os.IsNotExist(err) {
		return nil
	} else if err == nil {
		s.schema, err = schema.Parse(data)
	}
	return err
}

const maxFileBytes = 16 << 20

// readJSON decodes a file as an editor may have saved it.
func readJSON(file string, into any) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return err
	} else if len(data) > maxFileBytes {
		return fault.TooLarge.New("%s: larger than the limit of %d MiB", file, maxFileBytes>>20)
	}
	source, err := text.Decode(data)
	if err == nil {
		err = json.Unmarshal([]byte(source), into)
	}
	if err != nil {
		return fault.Invalid.New("%s: %w", file, err)
	}
	return nil
}
