package client

import (
	"context"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Node is a locked skill in a tree of dependencies, or of dependents.
type Node struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Direct  bool   `json:"direct"` // the manifest names it
	Range   string `json:"range,omitempty"`
	// Repeated says that the skill's branches are shown elsewhere in the tree.
	Repeated bool    `json:"repeated,omitempty"`
	Branches []*Node `json:"branches,omitempty"`
}

// Tree returns what the named skills need; with no names, what the manifest's do.
func (p *Project) Tree(ctx context.Context, typed []string) ([]*Node, error) {
	return p.graph(ctx, typed, func(*lockfile.Lock) func(*lockfile.Entry) []string {
		return func(e *lockfile.Entry) []string { return e.Dependencies }
	})
}

// Why returns the skills that need the named ones, and those that need them.
func (p *Project) Why(ctx context.Context, typed []string) ([]*Node, error) {
	return p.graph(ctx, typed, func(lock *lockfile.Lock) func(*lockfile.Entry) []string {
		dependents := map[string][]string{}
		for _, e := range lock.Entries {
			for _, name := range e.Dependencies {
				dependents[name] = append(dependents[name], e.Name)
			}
		}
		return func(e *lockfile.Entry) []string { return dependents[e.Name] }
	})
}

func (p *Project) graph(ctx context.Context, typed []string, edgesOf func(*lockfile.Lock) func(*lockfile.Entry) []string) ([]*Node, error) {
	j, err := p.begin(ctx, Options{DryRun: true, Offline: true})
	if err != nil {
		return nil, err
	}
	defer j.close()
	roots := j.manifest.Names()
	if len(typed) > 0 {
		if roots, err = j.findAll(typed); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(roots, func(name string) bool { return j.locked.Get(name) == nil }); i >= 0 {
		return nil, fault.Hint(fault.NotFound.New("%s lacks %s", lockfile.FileName, roots[i]), "run `skillpkg install`")
	}
	edges, shown := edgesOf(j.locked), map[string]bool{}
	var grow func(names []string) []*Node
	grow = func(names []string) []*Node {
		nodes := []*Node{}
		for _, name := range names {
			if e := j.locked.Get(name); e != nil {
				d, direct := j.manifest.Dependencies[name]
				n := &Node{Name: name, Version: e.Version.String(), Direct: direct, Range: d.Version, Repeated: shown[name] && len(edges(e)) > 0}
				if shown[name] = true; !n.Repeated {
					n.Branches = grow(edges(e))
				}
				nodes = append(nodes, n)
			}
		}
		return nodes
	}
	return grow(roots), nil
}
