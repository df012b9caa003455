package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// leaves is command, for one after which the project must have this many skills.
func (t *tour) leaves(skills int, user *trial, step string, more ...string) {
	t.command(user, step, more...)
	if docs, _ := filepath.Glob(filepath.Join(user.project, agentDir, "*", "SKILL.md")); len(docs) != skills {
		delete(t.costs, step)
		t.fail(fmt.Errorf("%s: it left %d skills, not %d", step, len(docs), skills))
	}
}

func (t *tour) newUser(initFlags ...string) (*trial, error) {
	return newProject(t.ctx, t.dir, t.skillpkg(), initFlags...)
}

func (t *tour) project() error {
	user, err := t.newUser("--registry", t.URL)
	if err != nil {
		return err
	}
	user.env = append(user.env, "COSIGN_PASSWORD=")
	t.leaves(t.skills, user, "install, cold", t.names()...)
	if err := setAside(agentDir)(user); err != nil {
		return err
	}
	t.leaves(t.skills, user, "install, from the cache")
	for _, step := range []string{"install, nothing to do", "install --frozen", "update", "outdated", "list", "tree", "verify", "audit", "sbom", "prompt", "stats", "search ledger",
		"agents", "registry list", "keygen", "trust add other/* cosign.pub", "trust list", "trust remove other/*"} {
		t.leaves(t.skills, user, step)
	}
	t.command(user, "why", first)
	t.command(user, "info", first)
	t.command(user, "diff", first, "1.0.0", "1.1.0")
	if err := errors.Join(t.agent(user), t.runs(user), t.throughOCI(user)); err != nil {
		return err
	}
	t.command(user, "vendor")
	if err := os.Rename(filepath.Join(user.project, agentDir), filepath.Join(user.dir, "unvendored")); err != nil {
		return err
	}
	t.leaves(t.skills, user, "install, vendored")
	doc := filepath.Join(user.project, agentDir, "s0", "SKILL.md")
	text, err := os.ReadFile(doc)
	if err := errors.Join(err, writeFile(doc, string(text)+"An edit.\n")); err != nil {
		return err
	}
	t.command(user, "patch", first)
	t.leaves(0, user, "remove, all", t.names()...)
	t.command(user, "cache clean")
	return nil
}

// runs tries a small runnable skill, among all those of the input.
func (t *tour) runs(user *trial) error {
	t.command(user, "new counter --full")
	t.command(user, "install ./counter")
	t.command(user, "run counter", "--input", `{"text": "one two"}`)
	t.command(user, "task list")
	t.command(user, "eval counter")
	_, err := user.run(t.skillpkg(), "remove", "counter")
	return err
}

func (t *tour) throughOCI(user *trial) error {
	server := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0)), ociregistry.WithReferrersSupport(true)))
	defer server.Close()
	address := "oci://" + server.Listener.Addr().String() + "/skills"
	t.command(user, "push, all", address)
	other, err := t.newUser()
	if err == nil {
		t.leaves(1, other, "install, one from OCI", address+"/"+first, "--allow-unsigned")
	}
	return err
}

func (t *tour) fromGit() error {
	user, err := t.newUser()
	if err != nil {
		return err
	}
	t.leaves(t.skills, user, "install, from git", t.repoURL(), "--all", "--allow-unsigned")
	t.leaves(t.skills, user, "update, from git")
	t.command(user, "verify, from git")
	return nil
}

func (t *tour) moveOver() error {
	user, err := newTrial(t.ctx, t.dir)
	if err != nil {
		return err
	}
	entries := make([]string, t.skills)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"s%d": {"source": %q, "sourceType": "git", "skillPath": "skills/s%[1]d/SKILL.md"}`, i, t.repoURL())
	}
	if err := writeFile(filepath.Join(user.project, "skills-lock.json"), `{"version": 1, "skills": {`+strings.Join(entries, ",")+"}}"); err != nil {
		return err
	}
	t.leaves(t.skills, user, "import --allow-unsigned")
	return nil
}

func (t *tour) author() error {
	user, err := newTrial(t.ctx, t.dir)
	if err != nil {
		return err
	}
	if _, err := user.run("git", "clone", "-q", t.repoURL(), "."); err != nil {
		return err
	}
	if err := errors.Join(writeFile(filepath.Join(user.project, "skills", "s0", "notes.md"), "News.\n"), rig.Release(user.project, time.Now())); err != nil {
		return err
	}
	t.command(user, "lint")
	t.command(user, "publish --dry-run")
	user.env = append(user.env, append(t.AdminEnv(), "COSIGN_PASSWORD=")...)
	if _, err := user.run(t.skillpkg(), "keygen"); err != nil {
		return err
	}
	t.command(user, "sign", first+"@1.0.0", "--key", "cosign.key")
	t.command(user, "channel set", first, "stable", "1.0.0")
	t.command(user, "channel list", first)
	for _, action := range []string{"deprecate", "yank", "revoke"} {
		t.command(user, action, first+"@1.1.0", "--reason", "a trial")
	}
	return nil
}

func (t *tour) operator() error {
	user, err := newTrial(t.ctx, t.dir)
	if err != nil {
		return err
	}
	user.env = append(user.env, t.AdminEnv()...)
	for _, step := range []string{"login --status", "repo list", "repo sync", "namespace list", "namespace create other", "namespace set " + namespace + " --private",
		"token create ci --namespace " + namespace, "token list", "token revoke ci", "log"} {
		t.command(user, step)
	}
	t.command(user, "repo webhook", t.repoURL())
	t.command(user, "repo remove", t.repoURL())
	return nil
}
