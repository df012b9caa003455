package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

// A Key signs tags.
type Key struct {
	Public string   // as a .pub file or `gpg --export --armor` has it
	config []string // git's options to sign with it
}

// NewSSHKey makes a key of a type that ssh-keygen knows, such as "ed25519".
func NewSSHKey(t testing.TB, kind string) *Key {
	t.Helper()
	return NewSSHKeyAt(t, kind, filepath.Join(t.TempDir(), "key"))
}

// NewSSHKeyAt is NewSSHKey into the files path and path.pub.
func NewSSHKeyAt(t testing.TB, kind, path string) *Key {
	t.Helper()
	output(t, testenv.Tool(t, "ssh-keygen"), "-q", "-t", kind, "-N", "", "-C", "test@example.com", "-f", path)
	public, err := os.ReadFile(path + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return &Key{strings.TrimSpace(string(public)), []string{"-c", "gpg.format=ssh", "-c", "user.signingKey=" + path}}
}

// A PGPKey is a Key in a GnuPG home of its own.
type PGPKey struct {
	Key
	Fingerprint string
	Home        string
	t           testing.TB
}

// NewPGPKey makes a key with an algorithm that gpg knows, such as "ed25519".
// Any options are lines of gpg.conf.
func NewPGPKey(t testing.TB, algorithm string, options ...string) *PGPKey {
	t.Helper()
	gpg, gpgconf := testenv.Tool(t, "gpg"), testenv.Tool(t, "gpgconf")
	home, err := os.MkdirTemp("", "gpg") // t.TempDir is too long for the agent's socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		output(t, gpgconf, "--homedir", home, "--kill", "gpg-agent")
		_ = os.RemoveAll(home)
	})
	k := &PGPKey{Home: home, t: t}
	k.Configure(options...)
	program := filepath.Join(home, "gpg.sh")
	if err := os.WriteFile(program, []byte("#!/bin/sh\nexec '"+gpg+"' --homedir '"+home+"' \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, status, _ := strings.Cut(k.GPG("--status-fd", "1", "--quick-generate-key", "Test <test@example.com>", algorithm, "sign", "never"), "KEY_CREATED P ")
	k.Fingerprint = strings.Fields(status)[0]
	k.Key = Key{k.GPG("--export", "--armor"), []string{"-c", "gpg.program=" + program, "-c", "user.signingKey=" + k.Fingerprint}}
	return k
}

// Configure replaces the lines of gpg.conf.
func (k *PGPKey) Configure(options ...string) {
	k.t.Helper()
	if err := os.WriteFile(filepath.Join(k.Home, "gpg.conf"), []byte(strings.Join(options, "\n")+"\n"), 0o600); err != nil {
		k.t.Fatal(err)
	}
}

// GPG runs gpg in the key's home and returns its output.
func (k *PGPKey) GPG(args ...string) string {
	k.t.Helper()
	return output(k.t, "gpg", append([]string{"--homedir", k.Home, "--batch", "--pinentry-mode", "loopback", "--passphrase", ""}, args...)...)
}

// SignedTag puts a signed tag on HEAD, moving it if it exists, and returns the tag object.
func (r *Repo) SignedTag(name string, key *Key) []byte {
	r.t.Helper()
	return r.SignedTagAt(name, "HEAD", key)
}

// SignedTagAt is SignedTag on any revision.
func (r *Repo) SignedTagAt(name, revision string, key *Key) []byte {
	r.t.Helper()
	r.Git(append(append([]string{}, key.config...), "tag", "-f", "-s", "-m", name, name, revision)...)
	return r.Pipe(nil, "cat-file", "tag", "refs/tags/"+name)
}

// SignedRelease is Release with a signed tag.
func (r *Repo) SignedRelease(tag string, key *Key) string {
	r.t.Helper()
	commit := r.Commit(tag)
	r.SignedTag(tag, key)
	return commit
}

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}
