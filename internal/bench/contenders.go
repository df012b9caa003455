package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A contender is one row of the report. Each run gets a new home and project.
type contender struct {
	name      string
	baselines []string           // the contenders that its ratios are to
	prepare   func(*trial) error // not timed; may be nil
	command   []string           // timed; runs in the project
	installs  string             // the folder that must then hold exactly the workload, if any
	loosely   bool               // a peer may add files of its own, name folders otherwise, and drop modes
}

const agentDir = ".claude/skills"

// The contenders that make up the floor.
const startUp, copying = "skillpkg --version", "cp -r"

// steps joins preparations.
func steps(all ...func(*trial) error) func(*trial) error {
	return func(t *trial) error {
		for _, step := range all {
			if err := step(t); err != nil {
				return err
			}
		}
		return nil
	}
}

func running(command ...string) func(*trial) error {
	return func(t *trial) error {
		_, err := t.run(command...)
		return err
	}
}

// setAside empties a folder of the project, without the cost that deleting has for the next run.
func setAside(dir string) func(*trial) error {
	return func(t *trial) error {
		dir := filepath.Join(t.project, dir)
		return errors.Join(os.Rename(dir, filepath.Join(t.dir, "removed")), os.Mkdir(dir, 0o755))
	}
}

func contenders(w *workload) []contender {
	install := []string{w.skillpkg, "install"}
	unlocked := func(t *trial) error { return t.copyFrom(w.template, "skillpkg.toml") }
	locked := func(t *trial) error { return t.copyFrom(w.template, "skillpkg.toml", "skillpkg.lock") }
	installed := steps(locked, running(install...))
	twoHundredInstalled := steps(twoHundredSkills, running(w.skillpkg, "init", "--agent", "claude-code"), running(w.skillpkg, "install", "./skills", "--all"))
	dropAgentDir := func(t *trial) error { return os.Remove(filepath.Join(t.project, agentDir)) }
	farAway := func(t *trial) error {
		t.env = append(t.env, "SKILLPKG_COMPRESS=1")
		path := filepath.Join(t.project, "skillpkg.toml")
		manifest, err := os.ReadFile(path)
		if err == nil && !strings.Contains(string(manifest), w.registry.URL) {
			err = errors.New("the manifest does not name the registry")
		}
		return errors.Join(err, writeFile(path, strings.Replace(string(manifest), w.registry.URL, w.farRegistry.url, 1)))
	}
	return slices.Concat([]contender{
		{name: copying, command: []string{"cp", "-r", w.files, "skills"}, installs: "skills"},
		{name: startUp, command: []string{w.skillpkg, "--version"}},
		{name: "cold, no lockfile", baselines: []string{"bun, cold", "openskills, cold"}, command: install, installs: agentDir, prepare: unlocked},
		{name: "cold, locked", baselines: []string{"bun, cold, locked", "openskills, cold"}, command: install, installs: agentDir, prepare: locked},
		{name: "40 ms away", baselines: []string{"bun, 40 ms away"}, command: install, installs: agentDir, prepare: steps(unlocked, farAway)},
		{name: "40 ms away, locked", baselines: []string{"bun, 40 ms away, locked"}, command: install, installs: agentDir, prepare: steps(locked, farAway)},
		{name: "restore from cache", baselines: []string{copying, "dotagents, restore", "bun, restore"}, command: install, installs: agentDir, prepare: steps(installed, setAside(agentDir))},
		{name: "restore, no agent's folder", baselines: []string{copying}, command: install, installs: agentDir, prepare: steps(installed, setAside(agentDir), dropAgentDir)},
		{name: "nothing to do", baselines: []string{startUp, "dotagents, nothing to do", "bun, nothing to do"}, command: install, installs: agentDir, prepare: installed},
		{name: "prompt, 200 skills", baselines: []string{startUp}, command: []string{w.skillpkg, "prompt"}, prepare: steps(twoHundredInstalled, running(w.skillpkg, "prompt"))},
		{name: "prompt, the first time", baselines: []string{startUp}, command: []string{w.skillpkg, "prompt"}, prepare: twoHundredInstalled},
		{name: "audit", baselines: []string{startUp}, command: []string{w.skillpkg, "audit"}, prepare: installed},
		{name: "lint, 200 skills", baselines: []string{startUp}, command: []string{w.skillpkg, "lint"}, prepare: twoHundredSkills},
		{name: "git clone --depth 1", command: []string{"git", "clone", "-q", "--depth", "1", w.gitURL}},
		{
			name: "cold, straight from git", baselines: []string{"openskills, cold"}, installs: agentDir,
			command: []string{w.skillpkg, "install", w.gitURL, "--all", "--allow-unsigned"},
			prepare: running(w.skillpkg, "init", "--agent", "claude-code"),
		},
	}, signedContenders(w), bunContenders(w), skillManagers(w))
}
