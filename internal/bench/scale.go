package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// A scale is a registry that is filled with many skills.
type scale struct {
	*registry
	skills, versions int
}

// atScale measures the whole server, with b.skills skills. With -data, it takes up what an earlier run left there.
func (b *bench) atScale(ctx context.Context, dir string) (err error) {
	if dir, err = filepath.Abs(cmp.Or(b.data, dir)); err != nil {
		return err
	}
	c, err := newCrowd()
	if err != nil {
		return err
	}
	s := &scale{newRegistry(b.bin, dir), b.skills, b.versions}
	s.Data, s.Flags = dir, []string{"--poll", "0"}
	defer func() { err = errors.Join(err, s.Stop()) }()
	fmt.Printf("%d skills from %s, %d versions of each\n", s.skills, c.origin, s.versions)
	if err := s.fill(ctx, c); err != nil {
		return err
	}
	// In the process that indexed, which is the hardest case for memory.
	if err := errors.Join(s.timeQueries(ctx, "keywords", c.keywords(1000)), s.timeQueries(ctx, "sentences", c.sentences[:min(len(c.sentences), 300)])); err != nil {
		return err
	}
	fmt.Printf("serving: %s\n", s.process().usage())
	if err := errors.Join(s.tourRoutes(ctx), s.Stop()); err != nil {
		return err
	}
	if err := s.restart(ctx, "start"); err != nil {
		return err
	}
	s.Kill()
	return s.restart(ctx, "start after kill -9")
}

// tourRoutes times each route and page once, about one skill among the many.
func (s *scale) tourRoutes(ctx context.Context) error {
	some, err := s.search(ctx, "")
	if err != nil || len(some.Hits) == 0 {
		return cmp.Or(err, errors.New("search finds no skill"))
	}
	t := newTour(ctx, input{name: fmt.Sprint(s.skills, " skills")})
	t.registry = s.registry
	t.fail(t.routes([]string{some.Hits[0].Name}))
	return errors.Join(t.err, reportTours([]*tour{t}))
}

// fill publishes the repositories that the data folder lacks.
func (s *scale) fill(ctx context.Context, c *crowd) error {
	if err := s.Start(); err != nil {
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
			fmt.Fprintf(os.Stderr, "%d published after %.0f s; %s\n", end, time.Since(start).Seconds(), s.process().usage())
		}
	}
	total, err := s.settle(ctx, s.skills)
	if err == nil {
		fmt.Printf("indexing %d new skills: %.1f s, with making the repositories; search has %d; %s\n", added, time.Since(start).Seconds(), total, s.process().usage())
	}
	return err
}

func (s *scale) restart(ctx context.Context, label string) error {
	start := time.Now()
	if err := s.Start(); err != nil {
		return err
	}
	listening := time.Since(start)
	total, err := s.settle(ctx, s.skills)
	if err == nil {
		fmt.Printf("%s: listens after %.2f s, searches all %d after %.2f s; %s\n", label, listening.Seconds(), total, time.Since(start).Seconds(), s.process().usage())
	}
	return err
}

func (s *scale) timeQueries(ctx context.Context, label string, queries []string) error {
	var times []time.Duration
	before, answered := s.process().cpu(), 0
	for _, q := range queries {
		start := time.Now()
		results, err := s.search(ctx, q)
		if err != nil {
			return err
		}
		times = append(times, time.Since(start))
		answered += min(len(results.Hits), 1)
	}
	// To find nothing is quick.
	if answered <= len(queries)/2 {
		return fmt.Errorf("only %d of %d %s found a skill", answered, len(queries), label)
	}
	fmt.Printf("%d %s over HTTP: median %.1f ms, p99 %.1f ms; server CPU %.1f ms each\n",
		len(times), label, quantile(times, 0.5), quantile(times, 0.99), 1000*(s.process().cpu()-before).Seconds()/float64(len(times)))
	return nil
}
