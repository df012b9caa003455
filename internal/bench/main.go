// Command bench times the binaries in bin/ against floors measured in the
// same run. It is behind `make bench`. To add a row, see contenders.go.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
)

func main() {
	runs := flag.Int("runs", 15, "timed runs of each contender")
	only := flag.String("only", "", "run only the contenders that match this `regexp`, and their baselines")
	var s scale
	flag.IntVar(&s.skills, "skills", 0, "measure a registry of this many skills instead")
	flag.IntVar(&s.versions, "versions", 1, "with -skills, the versions of each")
	flag.StringVar(&s.data, "data", "", "with -skills, a data `folder` to keep and to use again")
	servers := flag.Duration("servers", 0, "compare manifest and blob reads with docker-registry instead, for this `long` each (such as 5s)")
	load := flag.Duration("load", 0, "put a registry under mixed load instead, for this `long` (such as 10m); it has 2,000 skills, or -skills")
	isWide := flag.Bool("wide", false, "time each command, route, page and MCP call on small and large inputs instead; -only picks inputs")
	isIndexing := flag.Bool("indexing", false, "compare a registry's first indexing with git clone --mirror instead; -only picks repositories")
	tags := flag.Int("tags", 200, "with -wide or -indexing, the tags of the largest repository")
	flag.Parse()
	chosen := func() error { return run(*runs, *only) }
	if s.skills > 0 {
		chosen = s.run
	}
	if *servers > 0 {
		chosen = func() error { return compareServers(*servers) }
	}
	if *load > 0 {
		chosen = func() error { return underLoad(*load, cmp.Or(s.skills, 2000)) }
	}
	if *isWide {
		chosen = func() error { return wide(*only, *tags) }
	}
	if *isIndexing {
		chosen = func() error { return indexing(*runs, *only, *tags) }
	}
	if err := chosen(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(runs int, only string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	dir, err := os.MkdirTemp("", "skillpkg-bench-")
	if err != nil {
		return err
	}
	w := &workload{dir: dir}
	defer func() { err = errors.Join(err, w.close()) }()
	if err := w.prepare(ctx); err != nil {
		return err
	}
	chosen := choose(contenders(w), pattern)
	if len(chosen) == 0 {
		return fmt.Errorf("no contender matches %q", only)
	}
	fmt.Printf("%s\n%d runs of each, in turn, after a warm-up; every run's files are checked\n\n", w.description, runs)
	chosen = slices.DeleteFunc(chosen, func(c contender) bool {
		_, err := exec.LookPath(c.command[0])
		if err != nil {
			fmt.Printf("missing: %s (see `make peers`)\n", c.name)
		}
		return err != nil
	})
	results, err := measure(ctx, w, chosen, runs)
	if err != nil {
		return err
	}
	return errors.Join(report(os.Stdout, results), reportFloor(os.Stdout, w, results))
}

func choose(all []contender, pattern *regexp.Regexp) []contender {
	wanted := map[string]bool{}
	for _, c := range all {
		if pattern.MatchString(c.name) {
			for _, name := range append(c.baselines, c.name) {
				wanted[name] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(c contender) bool { return !wanted[c.name] })
}
