package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// peer returns the path of a file in the npm project that SKILLPKG_PEERS names,
// which `make peers` sets up. Whether it is there is checked before a run.
func peer(path string) string {
	return filepath.Join(os.Getenv("SKILLPKG_PEERS"), "node_modules", path)
}

// quiet keeps the peers from contacting anything but our loopback servers.
func (t *trial) quiet() error {
	t.env = append(t.env, "DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
		"PATH="+filepath.Join(os.Getenv("SKILLPKG_PEERS"), "node", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	// dotagents has no switch for its update check, but skips it after a recent one.
	checked := fmt.Sprintf(`{"lastCheck":%d,"latestVersion":"1.19.0"}`, time.Now().UnixMilli())
	if err := writeFile(filepath.Join(t.dir, "home", ".dotagents", "update-check.json"), checked); err != nil {
		return err
	}
	_, err := t.run("git", "init", "-q")
	return err
}

// skillManagers are the other tools that install skills, each from the git daemon.
func skillManagers(w *workload) []contender {
	dotagents := peer(".bin/dotagents")
	add := []string{dotagents, "add", "git:" + w.gitURL, "--all"}
	configured := func(t *trial) error {
		if err := t.quiet(); err != nil {
			return err
		}
		return writeFile(filepath.Join(t.project, "agents.toml"), "version = 1\nagents = [\"claude\"]\n")
	}
	added := steps(configured, running(add...))
	return []contender{
		{name: "skills, cold", command: []string{peer(".bin/skills"), "add", w.gitURL, "-s", "*", "-a", "claude-code", "-y"}, installs: agentDir, loosely: true, prepare: (*trial).quiet},
		{name: "openskills, cold", command: []string{peer(".bin/openskills"), "install", w.gitURL, "-y"}, installs: agentDir, loosely: true, prepare: (*trial).quiet},
		{name: "dotagents, cold", command: add, installs: ".agents/skills", loosely: true, prepare: configured},
		{name: "dotagents, restore", command: []string{dotagents, "install"}, installs: ".agents/skills", loosely: true, prepare: steps(added, setAside(".agents/skills"))},
		{name: "dotagents, nothing to do", command: []string{dotagents, "install"}, installs: ".agents/skills", loosely: true, prepare: added},
	}
}

// bunContenders install the same files as npm packages, from a server that holds them in memory.
func bunContenders(w *workload) []contender {
	arch := strings.NewReplacer("amd64", "x64", "arm64", "aarch64").Replace(runtime.GOARCH)
	bun := peer("@oven/bun-" + runtime.GOOS + "-" + arch + "/bin/bun")
	project := func(url string) func(*trial) error {
		return func(t *trial) error {
			t.env = append(t.env, "DO_NOT_TRACK=1")
			if err := writeFile(filepath.Join(t.project, ".npmrc"), "registry="+url+"/\n"); err != nil {
				return err
			}
			return writeFile(filepath.Join(t.project, "package.json"), w.npm.packageJSON)
		}
	}
	locked := func(url string) func(*trial) error {
		return steps(project(url), running(bun, "install", "--lockfile-only"), setAside("../home"))
	}
	frozen := []string{bun, "install", "--frozen-lockfile"}
	installed := steps(project(w.npm.URL), running(bun, "install"))
	all := []contender{
		{name: "bun, cold", command: []string{bun, "install"}, prepare: project(w.npm.URL)},
		{name: "bun, cold, locked", command: frozen, prepare: locked(w.npm.URL)},
		{name: "bun, 40 ms away", command: []string{bun, "install"}, prepare: project(w.farNPM.url)},
		{name: "bun, 40 ms away, locked", command: frozen, prepare: locked(w.farNPM.url)},
		{name: "bun, restore", command: frozen, prepare: steps(installed, setAside("node_modules"))},
		{name: "bun, nothing to do", command: frozen, prepare: installed},
	}
	for i := range all {
		all[i].installs, all[i].loosely = "node_modules", true
	}
	return all
}
