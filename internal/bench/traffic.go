package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/rig"
)

const trafficRepos = 8

// tabs are the pages of a skill that visitors open.
var tabs = []string{"", "/files/SKILL.md", "/versions", "/diff?from=1.0.0", "/dependencies", "/security"}

// Traffic is a filled registry, and what its users do to it.
type traffic struct {
	*registry
	origin   string
	template string            // a project that knows the registry
	names    []string          // of all skills
	docs     map[string]string // how each one's SKILL.md begins in every version
	queries  []string

	pushing sync.Mutex
	pushed  int
}

// An action checks its own result.
type action struct {
	name    string
	percent int
	do      func(context.Context, *rand.Rand) error
}

func (t *traffic) actions() []action {
	return []action{{"install", 15, t.install}, {"search", 35, t.find}, {"page view", 49, t.view}, {"publish", 1, t.publish}}
}

func (t *traffic) prepare(ctx context.Context, skills int) error {
	c, err := newCrowd()
	if err != nil {
		return err
	}
	t.origin, t.queries, t.docs = c.origin, c.keywords(5000), map[string]string{}
	if err := t.Start(); err != nil {
		return err
	}
	for i := range trafficRepos {
		namespace, history := fmt.Sprint("team", i), c.history(i*skills/trafficRepos, (i+1)*skills/trafficRepos, 3)
		for file, text := range history[0].Files {
			if path.Base(file) == "SKILL.md" {
				name := namespace + "/" + path.Base(path.Dir(file))
				t.names, t.docs[name] = append(t.names, name), text
			}
		}
		if err := rig.Import(t.source(namespace), history); err != nil {
			return err
		}
		if err := t.Publish(rig.FileURL(t.source(namespace)), namespace); err != nil {
			return err
		}
	}
	slices.Sort(t.names)
	if _, err := t.settle(ctx, skills); err != nil {
		return err
	}
	// Random visits would take longer than the run to fill the server's bounded caches, which looks like a leak.
	for _, name := range t.names {
		for _, tab := range tabs {
			if err := fetch(ctx, http.MethodGet, t.URL+"/skills/"+name+tab, "", ""); err != nil {
				return err
			}
		}
	}
	project, err := newProject(ctx, t.dir, t.skillpkg(), "--registry", t.URL)
	if err == nil {
		t.template = project.project
	}
	return err
}

func oneOf(random *rand.Rand, list []string) string { return list[random.IntN(len(list))] }

// install runs the real program in a new project, with an empty cache.
func (t *traffic) install(ctx context.Context, random *rand.Rand) (err error) {
	user, err := newTrial(ctx, t.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(user.dir)) }()
	if err := user.copyFrom(t.template, "skillpkg.toml"); err != nil {
		return err
	}
	first := random.IntN(len(t.names) - 5)
	names := t.names[first : first+1+random.IntN(5)]
	if _, err := user.run(append([]string{t.skillpkg(), "install"}, names...)...); err != nil {
		return err
	}
	for _, name := range names {
		got, err := os.ReadFile(filepath.Join(user.project, agentDir, path.Base(name), "SKILL.md"))
		if err != nil || !strings.HasPrefix(string(got), t.docs[name]) {
			return errors.Join(err, fmt.Errorf("%s was not installed as published", name))
		}
	}
	return nil
}

func (t *traffic) find(ctx context.Context, random *rand.Rand) error {
	_, err := t.search(ctx, oneOf(random, t.queries))
	return err
}

func (t *traffic) view(ctx context.Context, random *rand.Rand) error {
	name := oneOf(random, t.names)
	page := "/skills/" + name + oneOf(random, tabs)
	if random.IntN(3) == 0 {
		page = oneOf(random, []string{"/", "/search?q=" + url.QueryEscape(oneOf(random, t.queries)), "/skills/" + path.Dir(name), "/feed.atom"})
	}
	return fetch(ctx, http.MethodGet, t.URL+page, "", "")
}

// publish tags a new version of one skill, and waits until the registry has it.
func (t *traffic) publish(ctx context.Context, random *rand.Rand) error {
	name := oneOf(random, t.names)
	namespace, short := path.Dir(name), path.Base(name)
	t.pushing.Lock()
	t.pushed++
	version := fmt.Sprintf("1.9.%d", t.pushed)
	err := rig.Append(t.source(namespace), rig.Commit{Tag: short + "@" + version, Files: map[string]string{"skills/" + short + "/SKILL.md": t.docs[name] + version}})
	t.pushing.Unlock()
	if err != nil {
		return err
	}
	if _, err := t.client().Sync(ctx, namespace); err != nil {
		return err
	}
	_, err = t.client().Info(ctx, name, version)
	return err
}
