package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// compareIndexing compares a new registry's `repo add` with `git clone --mirror`, for each repository that -only matches.
func (b *bench) compareIndexing(ctx context.Context, dir string) error {
	chosen := slices.DeleteFunc(histories(b.tags), func(h history) bool { return !b.only.MatchString(h.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no repository matches %q", &b.only)
	}
	fmt.Printf("Medians in ms of %d runs of each, in turn, or of those that start within %s. The budget is 3 clones, and 1 s for\n", b.runs, runsWithin)
	fmt.Print("each 5,000 versions. CPU is the registry's, with its git, in steps of 10 ms; the peak is the registry's highest.\n\n")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tover\truns\tversions\tclone\trepo add\tbudget\tof budget\tCPU\tpeak MiB")
	for _, h := range chosen {
		var rows []indexed
		if err := inNewFolder(dir, func(dir string) (err error) {
			rows, err = b.index(ctx, dir, h)
			return err
		}); err != nil {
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

// index serves the repository by git's own protocol and by HTTP, for a registry fetches in two ways.
func (b *bench) index(ctx context.Context, dir string, h history) ([]indexed, error) {
	ctx, stopDaemon := context.WithCancel(ctx)
	defer stopDaemon()
	repo, served := filepath.Join(dir, "repo.git"), filepath.Join(dir, "served")
	if err := h.write(repo); err != nil {
		return nil, err
	}
	gitURL, err := serveGit(ctx, repo, served)
	if err != nil {
		return nil, err
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	web := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"},
		Env: append(rig.Env(dir), "GIT_PROJECT_ROOT="+served, "GIT_HTTP_EXPORT_ALL=1")})
	defer web.Close()

	rows := []indexed{{url: gitURL}, {url: web.URL + servedRepo}}
	for i := range rows {
		rows[i].versions = rows[0].versions // each way must publish the same
		for start := time.Now(); len(rows[i].add) < b.runs && time.Since(start) < runsWithin; {
			if err := rows[i].run(ctx, b.bin, dir); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// run clones once, and indexes once.
func (r *indexed) run(ctx context.Context, bin, dir string) (err error) {
	t, err := newTrial(ctx, dir)
	if err != nil {
		return err
	}
	s := newRegistry(bin, t.dir)
	if err := s.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	if _, err := s.settle(ctx, 0); err != nil {
		return err
	}
	clone, err := t.run("git", "clone", "-q", "--mirror", r.url, "clone.git")
	if err != nil {
		return err
	}
	t.env = append(t.env, s.AdminEnv()...)
	before := s.process().cpu()
	// --snapshots changes nothing for a repository with release tags.
	add, err := t.run(s.skillpkg(), "repo", "add", r.url, "--namespace", namespace, "--snapshots")
	if err != nil {
		return err
	}
	cpu := s.process().cpu() - before
	r.clone, r.add, r.cpu = append(r.clone, clone.wall), append(r.add, add.wall), append(r.cpu, cpu)
	r.peakMiB = max(r.peakMiB, s.process().mib("VmHWM"))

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
