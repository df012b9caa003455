package index

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// What skill managers keep at the root of a project.
const (
	manifestFile  = "skillpkg.toml"
	lockFile      = "skillpkg.lock"
	otherLockFile = "skills-lock.json"
	vendorFolder  = "skillpkg-vendor"
	stateFolder   = ".skillpkg"

	maxLockBytes = 8 << 20
)

// A lock is what a lockfile says about the folders that it put in a project.
type lock struct {
	folders map[string]bool // by normal name; true if from another repository
	sources []string        // the project's own folders that it installed from
	agents  []string        // as the manifest lists them, if known
}

// installed picks, from the paths of skills, those that a skill manager put
// there. An author may also install a skill with the name of one of their own,
// so the name is not enough: the folder must be an agent's.
func (t *Tree) installed(paths []string) (map[string]bool, error) {
	locks, err := t.locks()
	if err != nil || len(locks) == 0 {
		return nil, err
	}
	dotted := map[string]bool{}
	for _, p := range paths {
		if inDotFolder(p) {
			dotted[normal(path.Base(p))] = true
		}
	}
	installed := map[string]bool{}
	for _, p := range paths {
		name := normal(path.Base(p))
		for _, l := range locks {
			foreign, locked := l.folders[name]
			switch {
			case !locked || name == "" || slices.Contains(l.sources, p):
			case foreign && inDotFolder(p),
				foreign && slices.ContainsFunc(l.agents, func(agent string) bool { return plainFolder(agent) == path.Dir(p) }),
				foreign && len(l.agents) == 0 && !dotted[name] && path.Base(path.Dir(p)) == "skills":
				installed[p] = true
			}
		}
	}
	return installed, nil
}

// plainFolder returns the folder of an agent that keeps its skills outside the
// dot folders. A custom agent is written as its folder.
func plainFolder(agent string) string {
	switch agent {
	case "openclaw":
		return "skills"
	case "astrbot":
		return "data/skills"
	case "eve":
		return "agent/skills"
	}
	return path.Clean(agent)
}

// installedInRoot lists what a skill at the root holds only because its
// repository is also a project.
func (t *Tree) installedInRoot() (map[string]bool, error) {
	installed := map[string]bool{}
	if locks, err := t.locks(); err != nil {
		return nil, err
	} else if len(locks) > 0 {
		s, err := (&scanner{repo: t.repo}).scan(scanKey{t.root, 0, pastSkill})
		if err != nil {
			return nil, err
		}
		if s.count > MaxSkills {
			return nil, tooManySkills()
		}
		var paths []string
		s.each(".", func(path string, _ *scan) { paths = append(paths, path) })
		if installed, err = t.installed(paths); err != nil {
			return nil, err
		}
	}
	installed[vendorFolder], installed[stateFolder] = true, true
	return installed, nil
}

// locks reads the root's lockfiles. One that cannot be read is an error, since
// to guess would publish other people's skills.
func (t *Tree) locks() ([]lock, error) {
	var ours struct {
		Skill []struct{ Name, As, Path, Git, Registry, OCI string }
	}
	var manifest struct {
		Agents       []string
		Dependencies map[string]any // a range, or a table
	}
	var theirs struct {
		Skills map[string]struct{ Source, SourceType string }
	}
	var locks []lock
	isElsewhere := func(url string) bool { return !strings.EqualFold(RepoName(url), t.repo.name) }

	if err := t.decodeRootFile(lockFile, toml.Unmarshal, &ours); err != nil {
		return nil, err
	}
	if len(ours.Skill) > 0 {
		if err := t.decodeRootFile(manifestFile, toml.Unmarshal, &manifest); err != nil {
			return nil, err
		}
		l := lock{folders: map[string]bool{}, agents: manifest.Agents}
		for _, s := range ours.Skill {
			_, folder := skill.Split(s.Name)
			table, _ := manifest.Dependencies[s.Name].(map[string]any)
			if as, _ := table["as"].(string); as != "" {
				folder = as
			} else if s.As != "" {
				folder = s.As
			}
			if s.Path != "" && s.Git == "" && s.Registry == "" && s.OCI == "" {
				l.sources = append(l.sources, path.Clean(s.Path))
			}
			// The manifest names the agents, which tells a copy from its source.
			l.folders[normal(folder)] = len(l.agents) > 0 || s.Git == "" || isElsewhere(s.Git)
		}
		locks = append(locks, l)
	}

	if err := t.decodeRootFile(otherLockFile, json.Unmarshal, &theirs); err != nil {
		return nil, err
	}
	if len(theirs.Skills) > 0 {
		l := lock{folders: map[string]bool{}}
		for name, s := range theirs.Skills {
			l.folders[normal(name)] = s.SourceType != "local" && isElsewhere(s.Source)
		}
		locks = append(locks, l)
	}
	return locks, nil
}

// decodeRootFile leaves v alone if there is no such file.
func (t *Tree) decodeRootFile(name string, unmarshal func([]byte, any) error, v any) error {
	to, _, err := t.follow(name)
	if err != nil || to.id == "" || !to.kind.isFile() {
		return err
	}
	data, err := t.repo.read(to.id, maxLockBytes)
	if isFatal(err) {
		return err
	}
	var source string
	if err == nil {
		source, err = text.Decode(data)
	}
	if err == nil && strings.TrimSpace(source) != "" {
		err = unmarshal([]byte(source), v)
	}
	if err != nil {
		return fault.Invalid.New("%s cannot be read, so the repository's own skills cannot be told from installed ones: %w", name, err)
	}
	return nil
}
