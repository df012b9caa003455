package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A tour does, with one input and a new registry, each thing whose cost depends on size.
type tour struct {
	*registry
	input
	ctx   context.Context
	steps []string
	costs map[string]cost
	err   error // of all the steps that failed
}

const first = namespace + "/s0"

func newTour(ctx context.Context, in input) *tour {
	return &tour{ctx: ctx, input: in, costs: map[string]cost{}}
}

func (t *tour) fail(err error) { t.err = errors.Join(t.err, err) }

func (t *tour) take() error {
	if err := t.Start(); err != nil {
		return err
	}
	if err := rig.Import(t.source(namespace), t.history()); err != nil {
		return err
	}
	t.serve("index, until search has all", t.process(), func() error {
		if err := t.Publish(t.repoURL(), namespace); err != nil {
			return err
		}
		_, err := t.settle(t.ctx, t.skills)
		return err
	})
	for _, part := range []func() error{t.allRoutes, t.project, t.fromGit, t.moveOver, t.author, t.operator} {
		if t.err == nil {
			t.fail(part())
		}
	}
	return t.err
}

func (t *tour) repoURL() string { return rig.FileURL(t.source(namespace)) }

func (t *tour) names() (names []string) {
	for i := range t.skills {
		names = append(names, fmt.Sprintf("%s/s%d", namespace, i))
	}
	return names
}

func (t *tour) note(step string, c cost, err error) {
	if t.steps = append(t.steps, step); err != nil {
		t.fail(fmt.Errorf("%s: %w", step, err))
		return
	}
	t.costs[step] = c
}

// serve measures what a server spends on do.
func (t *tour) serve(step string, server process, do func() error) {
	server.forgetPeak()
	start, before := time.Now(), server.cpu()
	err := do()
	t.note(step, cost{time.Since(start), server.cpu() - before, server.mib("VmHWM")}, err)
}

// command measures skillpkg. The step's name is its arguments, up to any comma; more follow them.
func (t *tour) command(user *trial, step string, more ...string) {
	args, _, _ := strings.Cut(step, ",")
	o, err := user.run(slices.Concat(peakWrapper(), []string{t.skillpkg()}, strings.Fields(args), more)...)
	t.note(step, cost{o.wall, o.cpu, float64(o.peakKiB()) / 1024}, err)
}
