package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A source is a registry, a git repository, an OCI repository or a folder. A
// job calls one source from one goroutine at a time.
type source interface {
	// list enters the candidates for names in the catalog.
	list(ctx context.Context, c *catalog, names []string) error
	// load completes pending candidates that the resolver picked, or marks them unusable.
	load(ctx context.Context, c *catalog, picked []*candidate) error
	// download gives receive the artifact of each entry.
	download(ctx context.Context, entries []*lockfile.Entry, receive receiver) error
}

// A receiver takes one download.
type receiver func(e *lockfile.Entry, head artifact.Head, writeLayer func(io.Writer) error) error

// source returns the job's connection to a source.
func (j *job) source(from lockfile.Source) (source, error) {
	j.sourcesMu.Lock()
	defer j.sourcesMu.Unlock()
	if s := j.sources[from]; s != nil {
		return s, nil
	}
	var s source
	var err error
	switch from.Kind {
	case lockfile.Registry:
		s = &registrySource{j, from.Location}
	case lockfile.Git:
		s, err = j.openGit(from.Location)
	case lockfile.Local:
		s = &localSource{job: j, path: from.Location}
	case lockfile.OCI:
		s, err = j.openOCI(from.Location)
	}
	if err != nil {
		return nil, err
	}
	j.sources[from] = s
	return s, nil
}

// sourceFor returns where a skill comes from, given what asks for it. The
// zero Dependency means the registry of its namespace.
func (j *job) sourceFor(name string, d manifest.Dependency) lockfile.Source {
	e := lockfile.Entry{Git: d.Git, OCI: d.OCI, Path: d.Path}
	if d.FromRegistry() {
		e.Registry = j.registryOf(name)
	}
	return e.Source()
}

func (j *job) registryOf(name string) string {
	namespace, _ := skill.Split(name)
	return j.manifest.RegistryFor(namespace)
}

// describe returns a source as a person knows it.
func (j *job) describe(s lockfile.Source) string {
	if s.Kind == lockfile.Registry {
		return j.manifest.Registries[s.Location].URL
	}
	return s.Location
}

// suits reports whether a locked entry is from where d says.
func (j *job) suits(e *lockfile.Entry, d manifest.Dependency) bool {
	return e.Source() == j.sourceFor(e.Name, d) && e.Ref == d.Ref && e.TagPrefix == d.TagPrefix && (d.Path == "" || d.Path == e.Path)
}

// checkSources holds each dependency to its rightful source. Neither a skill
// nor a lockfile may choose one: only the manifest does.
func (j *job) checkSources(lock *lockfile.Lock) error {
	for _, parent := range lock.Entries {
		for _, name := range parent.Dependencies {
			child := lock.Get(name)
			d, direct := j.manifest.Dependencies[name]
			switch from := child.Source(); {
			case from == j.sourceFor(name, manifest.Dependency{}), d.Override, parent.Source().HasSibling(from):
			case direct && parent.Source().Kind != lockfile.Registry:
			default:
				return fault.Hint(fmt.Errorf("%s needs %s, but the project takes that name from %s", parent, name, j.describe(from)),
					"to let it stand in, give %q its source and override = true in %s", name, manifest.FileName)
			}
		}
	}
	return nil
}

// bySource calls do with the items of each source, in a set order.
func bySource[T any](items []T, sourceOf func(T) lockfile.Source, do func(lockfile.Source, []T) error) error {
	groups := map[lockfile.Source][]T{}
	for _, item := range items {
		groups[sourceOf(item)] = append(groups[sourceOf(item)], item)
	}
	for _, from := range slices.SortedFunc(maps.Keys(groups), lockfile.Source.Compare) {
		if err := do(from, groups[from]); err != nil {
			return err
		}
	}
	return nil
}
