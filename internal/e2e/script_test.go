package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/ocitest"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/samples"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// TestScripts runs the user stories. The package comment lists their commands.
func TestScripts(t *testing.T) {
	t.Parallel()
	bin := binaries(t)
	testscript.Run(t, testscript.Params{
		Dir:                "testdata",
		RequireUniqueNames: true,
		Setup:              func(env *testscript.Env) error { return setUp(env, bin) },
		Cmds: map[string]command{
			"skillpkg":   do(0, func(s *script, args []string) { s.Check(s.Exec("skillpkg", args...)) }),
			"exits":      do(2, (*script).exits),
			"needs":      do(1, (*script).needs),
			"capture":    do(2, (*script).capture),
			"registry":   do(1, (*script).controlRegistry),
			"oci":        do(1, (*script).oci),
			"admin":      do(0, (*script).admin),
			"anonymous":  do(0, (*script).anonymous),
			"sshkey":     do(1, (*script).sshKey),
			"release":    do(1, (*script).release),
			"publish":    do(2, (*script).publish),
			"samples":    do(1, (*script).samples),
			"append":     do(2, (*script).append),
			"replace":    do(3, (*script).replace),
			"flip":       do(2, func(s *script, args []string) { s.Check(rig.Flip(s.MkAbs(args[0]), args[1])) }),
			"snapshot":   do(1, (*script).snapshot),
			"unchanged":  assertEach((*script).changes),
			"executable": assertEach((*script).notExecutable),
			"same":       same,
		},
	})
}

// A script is the state of one running story.
type script struct {
	*testscript.TestScript
	t          testing.TB
	bin        string
	now        time.Time // of the last commit
	registries map[string]*rig.Registry
	docker     *ocitest.Registry
	snapshots  map[string]rig.Tree
}

type (
	scriptKey struct{}
	command   = func(ts *testscript.TestScript, negated bool, args []string)
)

func setUp(env *testscript.Env, bin string) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, rig.Env(home)...)
	env.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env.Setenv(role+"_NAME", "Test")
		env.Setenv(role+"_EMAIL", "test@example.com")
	}
	env.Values[scriptKey{}] = &script{
		t:          env.T().(testing.TB),
		bin:        bin,
		now:        time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC),
		registries: map[string]*rig.Registry{},
		snapshots:  map[string]rig.Tree{},
	}
	return errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(filepath.Join(env.WorkDir, "project"), 0o755))
}

func scriptOf(ts *testscript.TestScript) *script {
	s := ts.Value(scriptKey{}).(*script)
	s.TestScript = ts
	return s
}

// do makes a command that cannot be negated.
func do(leastArgs int, run func(s *script, args []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command takes no !; for a program that must fail, use exits")
		}
		if len(args) < leastArgs {
			ts.Fatalf("this command takes at least %d arguments", leastArgs)
		}
		run(scriptOf(ts), args)
	}
}

// assertEach makes a command of a function that says what is wrong with a path, if anything.
func assertEach(problem func(s *script, path string) string) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) == 0 {
			ts.Fatalf("this command takes at least one path")
		}
		for _, path := range args {
			scriptOf(ts).assert(negated, path, problem(scriptOf(ts), ts.MkAbs(path)))
		}
	}
}

func (s *script) assert(negated bool, subject, problem string) {
	switch {
	case !negated && problem != "":
		s.Fatalf("%s:\n%s", subject, problem)
	case negated && problem == "":
		s.Fatalf("%s: it holds, and should not", subject)
	}
}

func (s *script) exits(args []string) {
	want, err := strconv.Atoi(args[0])
	s.Check(err)
	got, err := exitCode(s.Exec(args[1], args[2:]...))
	s.Check(err)
	if got != want {
		s.Fatalf("exit code %d, want %d", got, want)
	}
}

// exitCode tells a program's own failure from a failure to run it.
func exitCode(err error) (int, error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (s *script) needs(programs []string) {
	for _, name := range programs {
		testenv.Tool(s.t, name)
	}
}

func (s *script) capture(args []string) {
	file := "stdout"
	if len(args) > 2 {
		file = args[2]
	}
	pattern, err := regexp.Compile("(?m)" + args[1])
	s.Check(err)
	match := pattern.FindStringSubmatch(s.ReadFile(file))
	if len(match) < 2 {
		s.Fatalf("no match, with a group, for %#q in %s", args[1], file)
	}
	s.Setenv(args[0], match[1])
}

const defaultRegistry = "REGISTRY"

// registryName splits a leading NAME from args.
func registryName(args []string) (name string, rest []string) {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") && !strings.Contains(args[0], "=") {
		return args[0], args[1:]
	}
	return defaultRegistry, args
}

func (s *script) registry(name string) *rig.Registry {
	if s.registries[name] == nil {
		s.Fatalf("the registry %s was never started", name)
	}
	return s.registries[name]
}

func (s *script) controlRegistry(args []string) {
	name, rest := registryName(args[1:])
	switch args[0] {
	case "start":
		s.startRegistry(name, rest)
	case "stop":
		s.Check(s.registry(name).Stop())
	case "restart":
		s.Check(s.registry(name).Stop())
		s.startRegistry(name, rest)
	default:
		s.Fatalf("usage: registry start|stop|restart [NAME] [VAR=VALUE...] [FLAG...]")
	}
}

func (s *script) startRegistry(name string, args []string) {
	r := s.registries[name]
	if r == nil {
		r = &rig.Registry{Bin: s.bin, Data: filepath.Join(s.Getenv("WORK"), "data-"+strings.ToLower(name))}
		if testenv.SharedStores() {
			r.Stores = []string{"--database", testenv.Postgres(s.t), "--blobs", testenv.S3(s.t)}
		}
		s.registries[name] = r
		s.Defer(func() {
			if err := r.Stop(); err != nil {
				s.t.Error(err)
			}
		})
	}
	flags := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if flags < 0 {
		flags = len(args)
	}
	r.Env, r.Flags = slices.Concat(testenv.S3Env, args[:flags]), args[flags:]
	s.Check(r.Start())
	s.Setenv(name, r.URL)
	s.Setenv(name+"_HOST", r.Listen)
	s.Setenv(name+"_DATA", r.Data)
	s.Setenv(name+"_TOKEN", r.Token)
}

func (s *script) admin(args []string) {
	name, _ := registryName(args)
	s.Setenv("SKILLPKG_REGISTRY", s.registry(name).URL)
	s.Setenv("SKILLPKG_TOKEN", s.registry(name).Token)
}

func (s *script) anonymous([]string) {
	s.Setenv("SKILLPKG_REGISTRY", "")
	s.Setenv("SKILLPKG_TOKEN", "")
}

func (s *script) release(args []string) {
	s.now = s.now.Add(time.Minute)
	if args[0] != "-sign" {
		s.Check(rig.Release(s.MkAbs(args[0]), s.now, args[1:]...))
		return
	} else if len(args) < 4 {
		s.Fatalf("usage: release -sign NAME DIR TAG...")
	}
	dir := s.MkAbs(args[2])
	s.Check(rig.Release(dir, s.now))
	for _, tag := range args[3:] {
		s.Check(s.Exec("git", "-C", dir, "-c", "gpg.format=ssh", "-c", "user.signingKey="+s.keyFile(args[1]), "tag", "-f", "-s", "-m", tag, tag))
	}
}

func (s *script) keyFile(name string) string { return filepath.Join(s.Getenv("WORK"), name) }

func (s *script) sshKey(names []string) {
	for _, name := range names {
		gittest.NewSSHKeyAt(s.t, "ed25519", s.keyFile(name))
	}
}

func (s *script) publish(args []string) {
	s.Check(s.registry(defaultRegistry).Publish(rig.FileURL(s.MkAbs(args[0])), args[1], args[2:]...))
}

func (s *script) samples(names []string) {
	s.Check(publishSamples(s.registry(defaultRegistry), filepath.Join(s.Getenv("WORK"), "samples"), names...))
}

func publishSamples(r *rig.Registry, parent string, names ...string) error {
	repos, err := samples.Load()
	if err != nil {
		return err
	}
	for _, name := range names {
		i := slices.IndexFunc(repos, func(repo samples.Repository) bool { return repo.Name == name })
		if i < 0 {
			return errors.New("no sample repository is named " + name)
		}
		url, err := repos[i].Create(parent)
		if err != nil {
			return err
		}
		if err := r.Publish(url, repos[i].Namespace); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) append(args []string) {
	path := s.MkAbs(args[0])
	s.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	s.Check(err)
	_, err = f.WriteString(strings.Join(args[1:], "\n") + "\n")
	s.Check(errors.Join(err, f.Close()))
}

func (s *script) replace(args []string) {
	text := s.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		s.Fatalf("%s does not hold %q", args[0], args[1])
	}
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o644))
}

func (s *script) snapshot(paths []string) {
	for _, path := range paths {
		tree, err := rig.Snapshot(s.MkAbs(path))
		s.Check(err)
		s.snapshots[s.MkAbs(path)] = tree
	}
}

func (s *script) changes(path string) string {
	if s.snapshots[path] == nil {
		s.Fatalf("there is no snapshot of %s", path)
	}
	tree, err := rig.Snapshot(path)
	s.Check(err)
	return s.snapshots[path].Diff(tree)
}

func (s *script) notExecutable(path string) string {
	info, err := os.Stat(path)
	s.Check(err)
	if info.Mode()&0o100 == 0 {
		return "its mode is " + info.Mode().String()
	}
	return ""
}

func same(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: same DIR DIR")
	}
	want, err := rig.ReadTree(ts.MkAbs(args[0]))
	ts.Check(err)
	got, err := rig.ReadTree(ts.MkAbs(args[1]))
	ts.Check(err)
	if len(want)+len(got) == 0 {
		ts.Fatalf("neither folder holds a file to compare")
	}
	scriptOf(ts).assert(negated, args[1], want.Diff(got))
}
