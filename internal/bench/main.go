// Command bench times the binaries in bin/ against peers and floors measured in
// the same run. It is behind `make bench`. To add a row, see contenders.go.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A bench is the flags, and the binaries to measure. Each mode is a method.
type bench struct {
	bin string

	runs, tags       int
	only             regexp.Regexp
	skills, versions int
	data             string
	servers, load    time.Duration
	wide, indexing   bool
}

func main() {
	var b bench
	flag.IntVar(&b.runs, "runs", 15, "timed runs of each contender")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "run only the contenders that match this `regexp`, and their baselines")
	flag.IntVar(&b.skills, "skills", 0, "measure a registry of this many skills instead")
	flag.IntVar(&b.versions, "versions", 1, "with -skills, the versions of each")
	flag.StringVar(&b.data, "data", "", "with -skills, a data `folder` to keep and to use again")
	flag.DurationVar(&b.servers, "servers", 0, "compare manifest and blob reads with docker-registry instead, for this `long` each (such as 5s)")
	flag.DurationVar(&b.load, "load", 0, "put a registry under mixed load instead, for this `long` (such as 10m); it has 2,000 skills, or -skills")
	flag.BoolVar(&b.wide, "wide", false, "time each command, route, page and MCP call on small and large inputs instead; -only picks inputs")
	flag.BoolVar(&b.indexing, "indexing", false, "compare a registry's first indexing with git clone --mirror instead; -only picks repositories")
	flag.IntVar(&b.tags, "tags", 200, "with -wide or -indexing, the tags of the largest repository")
	flag.Parse()
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (b *bench) run() error {
	if b.runs < 1 || b.versions < 1 || b.tags < 2 {
		return errors.New("-runs and -versions must be at least 1, and -tags at least 2")
	}
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	b.bin = filepath.Join(root, "bin")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	mode := b.compareClients
	switch {
	case b.indexing:
		mode = b.compareIndexing
	case b.wide:
		mode = b.takeTours
	case b.load > 0:
		mode, b.skills = b.underLoad, cmp.Or(b.skills, 2000)
	case b.servers > 0:
		mode = b.compareServers
	case b.skills > 0:
		mode = b.atScale
	}
	return inNewFolder("", func(dir string) error { return mode(ctx, dir) })
}

// inNewFolder gives do a folder in parent, and removes it afterwards.
func inNewFolder(parent string, do func(dir string) error) error {
	dir, err := os.MkdirTemp(parent, "skillpkg-bench-")
	if err != nil {
		return err
	}
	return errors.Join(do(dir), os.RemoveAll(dir))
}
