package main

import (
	"os"
	"path/filepath"
)

// A contender is one row of the report. Each run gets a new home and project.
type contender struct {
	name     string
	baseline string             // the contender that its ratio is to, if any
	prepare  func(*trial) error // not timed; may be nil
	command  []string           // timed; runs in the project
	installs string             // the folder that must then hold exactly the workload, if any
}

const agentDir = ".claude/skills"

func contenders(w *workload) []contender {
	install := []string{w.skillpkg, "install"}
	locked := func(t *trial) error { return t.copyFrom(w.template, "skillpkg.toml", "skillpkg.lock") }
	installed := func(t *trial) error {
		if err := locked(t); err != nil {
			return err
		}
		_, err := t.run(install...)
		return err
	}
	return []contender{
		{name: "cp -r", command: []string{"cp", "-r", w.files, "skills"}, installs: "skills"},
		{name: "skillpkg --version", command: []string{w.skillpkg, "--version"}},
		{
			name: "cold, no lockfile", baseline: "cp -r", command: install, installs: agentDir,
			prepare: func(t *trial) error { return t.copyFrom(w.template, "skillpkg.toml") },
		},
		{name: "cold, locked", baseline: "cp -r", command: install, installs: agentDir, prepare: locked},
		{
			name: "restore from cache", baseline: "cp -r", command: install, installs: agentDir,
			prepare: func(t *trial) error {
				if err := installed(t); err != nil {
					return err
				}
				return os.Rename(filepath.Join(t.project, agentDir), filepath.Join(t.dir, "removed"))
			},
		},
		{name: "nothing to do", baseline: "skillpkg --version", command: install, installs: agentDir, prepare: installed},
		{name: "git clone --depth 1", command: []string{"git", "clone", "-q", "--depth", "1", w.gitURL}},
		{
			name: "cold, straight from git", baseline: "git clone --depth 1", installs: agentDir,
			command: []string{w.skillpkg, "install", w.gitURL, "--all", "--allow-unsigned"},
			prepare: func(t *trial) error {
				_, err := t.run(w.skillpkg, "init", "--agent", "claude-code")
				return err
			},
		},
	}
}
