package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// A scale run fills a registry with many skills, and measures the whole server.
type scale struct {
	skills, versions int
	data             string // kept, and taken up again by the next run; "" is a temporary folder

	registry *rig.Registry
}

func (s *scale) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.versions < 1 {
		return errors.New("-versions must be at least 1")
	}
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	if s.data == "" {
		if s.data, err = os.MkdirTemp("", "skillpkg-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(s.data)) }()
	} else if s.data, err = filepath.Abs(s.data); err != nil {
		return err
	}
	c, err := newCrowd()
	if err != nil {
		return err
	}
	s.registry = &rig.Registry{Bin: filepath.Join(root, "bin"), Data: s.data, Flags: []string{"--poll", "0"}}
	defer func() { err = errors.Join(err, s.registry.Stop()) }()
	fmt.Printf("%d skills from %s, %d versions of each\n", s.skills, c.origin, s.versions)
	if err := s.fill(ctx, c); err != nil {
		return err
	}
	// In the process that indexed, which is the hardest case for memory.
	if err := errors.Join(s.time(ctx, "keywords", c.keywords(1000)), s.time(ctx, "sentences", c.sentences[:min(len(c.sentences), 300)])); err != nil {
		return err
	}
	fmt.Printf("serving: %s\n", s.server().usage())
	if err := errors.Join(s.tourRoutes(ctx), s.registry.Stop()); err != nil {
		return err
	}
	if err := s.restart(ctx, "start"); err != nil {
		return err
	}
	s.registry.Kill()
	return s.restart(ctx, "start after kill -9")
}

// tourRoutes times each route and page once, about one skill among the many.
func (s *scale) tourRoutes(ctx context.Context) error {
	some, err := s.search(ctx, "")
	if err != nil || len(some.Hits) == 0 {
		return cmp.Or(err, errors.New("search finds no skill"))
	}
	t := &tour{scale: *s, input: input{name: fmt.Sprint(s.skills, " skills")}, ctx: ctx, costs: map[string]cost{}}
	return errors.Join(t.routes([]string{some.Hits[0].Name}), t.err, reportWide([]*tour{t}))
}

func (s *scale) server() process { return process(s.registry.PID()) }

func (s *scale) client() *remote.Client {
	return &remote.Client{URL: s.registry.URL, Token: s.registry.Token}
}

func (s *scale) search(ctx context.Context, text string) (results api.SearchResults, err error) {
	err = s.client().Call(ctx, http.MethodGet, api.SearchPath+"?q="+url.QueryEscape(text), nil, &results)
	return results, err
}

// fill publishes the repositories that the data folder lacks.
func (s *scale) fill(ctx context.Context, c *crowd) error {
	if err := s.registry.Start(); err != nil {
		return err
	}
	repos, err := s.client().Repos(ctx)
	if err != nil {
		return err
	}
	start, added := time.Now(), 0
	for first := 0; first < s.skills; first += skillsPerRepo {
		namespace := fmt.Sprint("team", first/skillsPerRepo)
		if slices.ContainsFunc(repos, func(r api.Repo) bool { return r.Namespace == namespace && !r.Synced.IsZero() && r.Error == "" }) {
			continue
		}
		dir, end := s.source(namespace), min(first+skillsPerRepo, s.skills)
		if err := rig.Import(dir, c.history(first, end, s.versions)); err != nil {
			return err
		}
		if _, err := s.client().AddRepo(ctx, api.AddRepo{URL: rig.FileURL(dir), Namespace: namespace, Public: new(true)}); err != nil {
			return err
		}
		if added += end - first; end%(10*skillsPerRepo) == 0 {
			fmt.Fprintf(os.Stderr, "%d published after %.0f s; %s\n", end, time.Since(start).Seconds(), s.server().usage())
		}
	}
	total, err := s.settle(ctx)
	if err == nil {
		fmt.Printf("indexing %d new skills: %.1f s, with making the repositories; search has %d; %s\n", added, time.Since(start).Seconds(), total, s.server().usage())
	}
	return err
}

// settle waits until search has every skill, and returns their number.
func (s *scale) settle(ctx context.Context) (int, error) {
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		results, err := s.search(ctx, "")
		if err == nil && !results.Incomplete {
			return results.Total, nil
		} else if err != nil && !strings.Contains(err.Error(), "search is starting") {
			return 0, err
		}
		time.Sleep(wait)
	}
}

func (s *scale) restart(ctx context.Context, label string) error {
	start := time.Now()
	if err := s.registry.Start(); err != nil {
		return err
	}
	listening := time.Since(start)
	total, err := s.settle(ctx)
	if err == nil {
		fmt.Printf("%s: listens after %.2f s, searches all %d after %.2f s; %s\n", label, listening.Seconds(), total, time.Since(start).Seconds(), s.server().usage())
	}
	return err
}

func (s *scale) time(ctx context.Context, label string, queries []string) error {
	var times []time.Duration
	before := s.server().cpu()
	for _, q := range queries {
		start := time.Now()
		if _, err := s.search(ctx, q); err != nil {
			return err
		}
		times = append(times, time.Since(start))
	}
	fmt.Printf("%d %s over HTTP: median %.1f ms, p99 %.1f ms; server CPU %.1f ms each\n",
		len(times), label, quantile(times, 0.5), quantile(times, 0.99), 1000*(s.server().cpu()-before)/float64(len(times)))
	return nil
}

// startFresh starts an empty registry in a temporary folder, which close removes.
func (s *scale) startFresh() error {
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	if s.data, err = os.MkdirTemp("", "skillpkg-bench-"); err != nil {
		return err
	}
	s.registry = &rig.Registry{Bin: filepath.Join(root, "bin"), Data: filepath.Join(s.data, "registry")}
	return s.registry.Start()
}

func (s *scale) close() error {
	if s.registry == nil {
		return nil
	}
	return errors.Join(s.registry.Stop(), os.RemoveAll(s.data))
}

func (s *scale) skillpkg() string { return filepath.Join(s.registry.Bin, "skillpkg") }

// source returns the folder of a namespace's repository.
func (s *scale) source(namespace string) string {
	return filepath.Join(s.data, "sources", namespace+".git")
}
