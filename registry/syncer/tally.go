package syncer

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/registry/store"
)

// maxProblems bounds a report. The latest tags' problems are the ones kept.
const maxProblems = 500

// A tally gathers what one sync did. It is safe for concurrent use.
type tally struct {
	mu        sync.Mutex
	published map[string][]string
	archived  map[string]bool
	problems  []api.Problem
	places    map[[2]string]int // in problems, by path and message
}

func newTally() *tally {
	return &tally{published: map[string][]string{}, archived: map[string]bool{}, places: map[[2]string]int{}}
}

// problem notes a problem once, under the last tag that has it.
func (t *tally) problem(tag, path, message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := [2]string{path, message}
	if i, ok := t.places[key]; !ok {
		t.places[key] = len(t.problems)
		t.problems = append(t.problems, api.Problem{Tag: tag, Path: path, Message: message})
	} else if p := &t.problems[i]; p.Tag != tag {
		p.Tag = tag
		p.MoreTags++
	}
}

func (t *tally) committed(g *group, kept map[int]artifact.Digest) {
	for _, i := range slices.Sorted(maps.Keys(kept)) {
		if r, origin := g.Releases[i], g.unsigned[i].origin; kept[i] != r.Layer {
			t.problem(origin.Tag, origin.Path, fmt.Sprintf("skipped: %s@%s is already published, with other files", r.Name, r.Version))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(t.archived, g.Archived)
	for i, r := range g.Releases {
		if _, passedOver := kept[i]; !passedOver {
			t.published[r.Name] = append(t.published[r.Name], r.Version.String())
		}
	}
}

func (t *tally) fill(repo *store.Repo, report *api.SyncReport) {
	for _, name := range slices.Sorted(maps.Keys(t.published)) {
		report.Published = append(report.Published, api.Published{Name: name, Versions: t.published[name]})
	}
	maps.DeleteFunc(t.archived, func(_ string, archived bool) bool { return !archived })
	report.Archived = slices.Sorted(maps.Keys(t.archived))
	repo.Problems = t.problems
	if extra := len(t.problems) - maxProblems; extra > 0 {
		repo.Problems = append([]api.Problem{{Message: fmt.Sprintf("%d earlier problems are not listed", extra)}}, t.problems[extra:]...)
	}
}
