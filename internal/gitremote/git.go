package gitremote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Peeled ends the name under which a remote lists what an annotated tag points at.
const Peeled = "^{}"

// remoteName is one that the user's configuration will not define.
const remoteName = "skillpkg"

// ErrPrivate stands for the many ways in which servers turn a stranger away.
var ErrPrivate = errors.New("it asks for credentials, or does not exist")

// HasGit reports whether git is installed.
func HasGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

// Git runs the git binary, with the user's configuration, against one remote.
// Its errors may hold credentials: see Remote.Scrub.
type Git struct {
	Remote      Remote
	Dir         string    // a bare repository; only Fetch and IndexPack need it to exist
	Interactive bool      // git and ssh may prompt
	Progress    io.Writer // if set, gets a copy of git's standard error
}

// A Listing is the refs that a remote offers.
type Listing struct {
	IDs  map[string]string // by full name, with HEAD and the Peeled names
	Head string            // the default branch's full name, if the remote tells
}

// List asks for the default branch, the branches and the tags.
func (g Git) List(ctx context.Context) (Listing, error) {
	// The first protocol lists the same refs unasked, which saves a round trip.
	out, err := g.run(ctx, nil, "-c", "protocol.version=0", "ls-remote", "--symref", remoteName, "HEAD", "refs/heads/*", "refs/tags/*")
	return parseListing(out), err
}

func parseListing(out string) Listing {
	listing := Listing{IDs: map[string]string{}}
	for line := range strings.Lines(out) {
		target, name, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if branch, symbolic := strings.CutPrefix(target, "ref: "); ok && !symbolic {
			listing.IDs[name] = target
		} else if name == "HEAD" {
			listing.Head = branch
		}
	}
	return listing
}

// Fetch runs git fetch, which leaves what it brings in a pack.
func (g Git) Fetch(ctx context.Context, refspecs []string, flags ...string) error {
	args := slices.Concat([]string{"fetch", "--no-tags", "--update-shallow", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin"}, flags, []string{remoteName})
	_, err := g.run(ctx, strings.NewReader(strings.Join(refspecs, "\n")+"\n"), args...)
	return err
}

// IndexPack stores a pack that came by other means.
func (g Git) IndexPack(ctx context.Context, pack io.Reader) error {
	_, err := g.run(ctx, pack, "index-pack", "--stdin")
	return err
}

// Configured reports whether the user's settings bear on where or how git
// connects to an HTTP remote. If so, nothing but git may connect to it.
func (g Git) Configured(ctx context.Context) bool {
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(strings.ToUpper(pair), "=")
		if value != "" && hasAnyPrefix(name, "GIT_SSL_", "GIT_HTTP_", "GIT_ALLOW_PROTOCOL", "CURL_CA_BUNDLE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY") {
			return true
		}
	}
	out, err := g.run(ctx, nil, "config", "--null", "--list")
	for entry := range strings.SplitSeq(out, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		rewrites := strings.HasSuffix(key, ".insteadof") && strings.HasPrefix(strings.ToLower(g.Remote.full), strings.ToLower(value))
		if rewrites || hasAnyPrefix(key, "http.", "protocol.allow", "protocol.http") {
			return true
		}
	}
	return err != nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (g Git) run(ctx context.Context, input io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stdin, cmd.Env, cmd.WaitDelay = input, g.environment(), time.Second
	var stderr bytes.Buffer
	if cmd.Stderr = &stderr; g.Progress != nil {
		cmd.Stderr = io.MultiWriter(&stderr, g.Progress)
	}
	if !g.Interactive {
		detach(cmd)
	}
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // git succeeded, and a shared ssh connection lives on
	}
	if cause := causeIn(stderr.String()); err != nil && cause != nil {
		return "", cause
	}
	return string(out), err
}

// causeIn picks the line that says why git failed: its first complaint, or the
// line before it where git only reports that ssh or the server gave up.
func causeIn(stderr string) error {
	var previous string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		switch {
		case strings.Contains(line, "terminal prompts disabled"):
			return ErrPrivate
		case previous != "" && strings.HasPrefix(line, "fatal: Could not read from remote"):
			return errors.New(previous)
		case hasAnyPrefix(line, "fatal: ", "error: "):
			_, cause, _ := strings.Cut(line, " ")
			if strings.HasSuffix(cause, ":") { // the reason is on the next line
				_, rest, _ := strings.Cut(stderr, line)
				reason, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
				cause += " " + reason
			}
			return errors.New(cause)
		case line != "" && !strings.Contains(line, "\r") && !hasAnyPrefix(strings.ToLower(line), "warning:"):
			previous = line
		}
	}
	if previous == "" {
		return nil
	}
	return errors.New(previous)
}

func (g Git) environment() []string {
	// These are set in hooks, and would point git at another repository.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return hasAnyPrefix(pair, "GIT_WORK_TREE=", "GIT_OBJECT_DIRECTORY=", "GIT_ALTERNATE_OBJECT_DIRECTORIES=", "GIT_COMMON_DIR=",
			"GIT_NAMESPACE=", "GIT_QUARANTINE_PATH=", "GIT_INDEX_FILE=", "GIT_SHALLOW_FILE=")
	})
	env = append(env, "GIT_DIR="+g.Dir, "LC_ALL=C")
	if allowed, ok := os.LookupEnv("GIT_ALLOW_PROTOCOL"); ok { // it outranks protocol.ext.allow
		safe := slices.DeleteFunc(strings.Split(allowed, ":"), func(name string) bool { return name == "ext" })
		env = append(env, "GIT_ALLOW_PROTOCOL="+strings.Join(safe, ":"))
	}
	if !g.Interactive {
		// A GIT_ASKPASS is how CI systems give credentials. Empty, it keeps git from opening a dialog.
		env = append(env, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS="+os.Getenv("GIT_ASKPASS"), "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	}
	// Settings go in the environment, because any user can read a command line.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, setting := range [][2]string{
		{"remote." + remoteName + ".url", g.Remote.full},
		{"protocol.ext.allow", "never"},
		{"core.hooksPath", os.DevNull},
		{"fetch.unpackLimit", "1"},
		{"gc.autoDetach", "false"},
		{"maintenance.autoDetach", "false"},
	} {
		n := strconv.Itoa(count)
		env = append(env, "GIT_CONFIG_KEY_"+n+"="+setting[0], "GIT_CONFIG_VALUE_"+n+"="+setting[1])
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}
