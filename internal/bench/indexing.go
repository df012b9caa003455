package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A history is a repository to index.
type history struct {
	name  string
	write func(dir string) error
}

// histories returns the corpus's repositories, if it is there, and the generated ones.
func histories(tags int) (all []history) {
	if corpus, err := filepath.Abs(os.Getenv("SKILLPKG_CORPUS")); err == nil {
		bundles, _ := filepath.Glob(filepath.Join(corpus, "repos", "*.bundle")) // without any, the generated ones remain
		for _, bundle := range bundles {
			name := strings.Replace(strings.TrimSuffix(filepath.Base(bundle), ".bundle"), "--", "/", 1)
			all = append(all, history{name, func(dir string) error {
				_, err := rig.Git(filepath.Dir(dir), time.Now(), "clone", "-q", "--mirror", bundle, dir)
				return err
			}})
		}
	}
	for _, in := range inputs(tags) {
		all = append(all, history{"generated: " + in.name, func(dir string) error {
			if err := rig.Import(dir, in.history()); err != nil {
				return err
			}
			// Import neither compresses nor makes deltas, as any host does.
			_, err := rig.Git(dir, time.Now(), "repack", "-adFq")
			return err
		}})
	}
	return all
}

// indexing compares a new registry's `repo add` with `git clone --mirror`, for each repository that matches only.
func indexing(runs int, only string, tags int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if runs < 1 || tags < 1 {
		return errors.New("-runs and -tags must be at least 1")
	}
	chosen := slices.DeleteFunc(histories(tags), func(h history) bool { return !pattern.MatchString(h.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no repository matches %q", only)
	}
	fmt.Printf("Medians in ms of %d runs of each, in turn, or of those that start within %s. The budget is 3 clones, and 1 s for\n", runs, runsWithin)
	fmt.Print("each 5,000 versions. CPU is the registry's, with its git, in steps of 10 ms; the peak is the registry's highest.\n\n")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tover\truns\tversions\tclone\trepo add\tbudget\tof budget\tCPU\tpeak MiB")
	for _, h := range chosen {
		rows, err := h.measure(ctx, runs)
		if err != nil {
			return errors.Join(table.Flush(), fmt.Errorf("%s: %w", h.name, err))
		}
		for _, r := range rows {
			clone, add := quantile(r.clone, 0.5), quantile(r.add, 0.5)
			budget := 3*clone + float64(r.versions)/5
			scheme, _, _ := strings.Cut(r.url, ":")
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%.0f\t%.0f\t%.0f\t%.2f×\t%.0f\t%.0f\n",
				h.name, scheme, len(r.add), r.versions, clone, add, budget, add/budget, quantile(r.cpu, 0.5), r.peakMiB)
		}
	}
	return table.Flush()
}

// runsWithin ends the runs of a large repository early.
const runsWithin = 30 * time.Second

// An indexed is the measurements of one repository at one URL.
type indexed struct {
	url             string
	versions        int
	clone, add, cpu []time.Duration
	peakMiB         float64
}

// measure serves the repository by git's own protocol and by HTTP, for a registry fetches in two ways.
func (h history) measure(ctx context.Context, runs int) (rows []indexed, err error) {
	dir, err := os.MkdirTemp("", "skillpkg-bench-")
	if err != nil {
		return nil, err
	}
	w := &workload{dir: dir, repo: filepath.Join(dir, "repo.git")}
	defer func() { err = errors.Join(err, w.close()) }()
	if err := h.write(w.repo); err != nil {
		return nil, err
	}
	if err := w.serveGit(ctx); err != nil {
		return nil, err
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	web := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"},
		Env: append(rig.Env(dir), "GIT_PROJECT_ROOT="+filepath.Join(dir, "served"), "GIT_HTTP_EXPORT_ALL=1")})
	defer web.Close()

	rows = []indexed{{url: w.gitURL}, {url: web.URL + "/" + namespace + "/skills.git"}}
	for i := range rows {
		for start := time.Now(); len(rows[i].add) < runs && time.Since(start) < runsWithin; {
			if err := rows[i].run(ctx, dir); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// run clones once, and indexes once.
func (r *indexed) run(ctx context.Context, dir string) (err error) {
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	t, err := newTrial(ctx, dir)
	if err != nil {
		return err
	}
	s := scale{registry: &rig.Registry{Bin: filepath.Join(root, "bin"), Data: filepath.Join(t.dir, "registry")}}
	if err := s.registry.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.registry.Stop()) }()
	if _, err := s.settle(ctx); err != nil {
		return err
	}
	clone, err := t.run("git", "clone", "-q", "--mirror", r.url, "clone.git")
	if err != nil {
		return err
	}
	t.env = append(t.env, s.registry.AdminEnv()...)
	before := s.server().cpu()
	// --snapshots changes nothing for a repository with release tags.
	add, err := t.run(s.skillpkg(), "repo", "add", r.url, "--namespace", namespace, "--snapshots")
	if err != nil {
		return err
	}
	cpu := time.Duration((s.server().cpu() - before) * float64(time.Second))
	r.clone, r.add, r.cpu = append(r.clone, clone.wall), append(r.add, add.wall), append(r.cpu, cpu)
	r.peakMiB = max(r.peakMiB, s.server().mib("VmHWM"))

	repos, err := s.client().Repos(ctx)
	if err != nil {
		return err
	}
	if len(repos) != 1 || repos[0].Versions == 0 || r.versions != 0 && repos[0].Versions != r.versions {
		return fmt.Errorf("it published nothing, or not as much as the run before:\n%.1000s", add.output)
	}
	r.versions = repos[0].Versions
	return nil
}
