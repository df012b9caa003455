package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

const signedNamespace = "signed"

// publishSigned publishes the same commit again under a signed tag, if there is an ssh-keygen.
func (w *workload) publishSigned() error {
	key, repo := filepath.Join(w.dir, "key"), filepath.Join(w.dir, "signed")
	if err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run(); errors.Is(err, exec.ErrNotFound) {
		fmt.Println("missing: ssh-keygen, for signed tags")
		return nil
	} else if err != nil {
		return fmt.Errorf("ssh-keygen: %w", err)
	}
	for _, args := range [][]string{
		{"clone", "-q", "--bare", w.repo, repo},
		{"-C", repo, "-c", "gpg.format=ssh", "-c", "user.signingKey=" + key, "tag", "-f", "-s", "-m", "Release", "v1.0.0"},
	} {
		if _, err := rig.Git(w.dir, time.Now(), args...); err != nil {
			return err
		}
	}
	w.tagKey = key + ".pub"
	return w.registry.Publish(rig.FileURL(repo), signedNamespace)
}

// signedContenders install under a trust rule, beside the same skills with no signed tag.
func signedContenders(w *workload) []contender {
	if w.tagKey == "" {
		return nil
	}
	manifest := func(t *trial) error {
		text, err := os.ReadFile(filepath.Join(w.template, "skillpkg.toml"))
		signed := strings.ReplaceAll(string(text), `"`+namespace+"/", `"`+signedNamespace+"/")
		if err == nil && signed == string(text) {
			err = errors.New("the manifest names no skill that the rule would cover")
		}
		return errors.Join(err, writeFile(filepath.Join(t.project, "skillpkg.toml"), signed))
	}
	return []contender{{
		name: "cold, signed tags required", baselines: []string{"cold, no lockfile"}, command: []string{w.skillpkg, "install"}, installs: agentDir,
		prepare: steps(manifest, running(w.skillpkg, "trust", "add", signedNamespace+"/*", w.tagKey)),
	}}
}
