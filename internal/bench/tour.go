package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// A tour does, with one input and a new registry, each thing whose cost depends on size.
type tour struct {
	scale
	input
	ctx   context.Context
	steps []string
	costs map[string]cost
	err   error // of all the steps that failed
}

const first = namespace + "/s0"

func (t *tour) take() error {
	if err := t.startFresh(); err != nil {
		return err
	}
	if err := rig.Import(t.source(namespace), t.history()); err != nil {
		return err
	}
	t.serve("index, until search has all", t.server(), func() error {
		if err := t.registry.Publish(t.url(), namespace); err != nil {
			return err
		}
		total, err := t.settle(t.ctx)
		if err == nil && total == 0 {
			err = errors.New("nothing was published")
		}
		return err
	})
	for _, part := range []func() error{t.routes, t.project, t.fromGit, t.author} {
		if t.err == nil {
			t.err = errors.Join(part(), t.err)
		}
	}
	return t.err
}

func (t *tour) url() string { return rig.FileURL(t.source(namespace)) }

func (t *tour) names() (names []string) {
	for i := range t.input.skills {
		names = append(names, fmt.Sprintf("%s/s%d", namespace, i))
	}
	return names
}

func (t *tour) note(step string, c cost, err error) {
	if t.steps = append(t.steps, step); err != nil {
		t.err = errors.Join(t.err, fmt.Errorf("%s: %w", step, err))
		return
	}
	t.costs[step] = c
}

// serve measures what a server spends on do.
func (t *tour) serve(step string, server process, do func() error) {
	server.forgetPeak()
	start, before := time.Now(), server.cpu()
	err := do()
	t.note(step, cost{time.Since(start), time.Duration((server.cpu() - before) * float64(time.Second)).Round(time.Millisecond), server.mib("VmHWM")}, err)
}

// command measures skillpkg. The step's name is its arguments, up to any comma; more follow them.
func (t *tour) command(user *trial, step string, more ...string) {
	args, _, _ := strings.Cut(step, ",")
	o, err := user.run(slices.Concat(peakWrapper(), []string{t.skillpkg()}, strings.Fields(args), more)...)
	t.note(step, cost{o.wall, o.cpu, float64(o.peakKiB()) / 1024}, err)
}

// installed checks that a project has as many skills as the input.
func (t *tour) installed(user *trial) error {
	docs, err := filepath.Glob(filepath.Join(user.project, agentDir, "*", "SKILL.md"))
	if err == nil && len(docs) != t.input.skills {
		err = fmt.Errorf("%d of %d skills were installed", len(docs), t.input.skills)
	}
	return err
}

func (t *tour) routes() error {
	info, err := t.client().Info(t.ctx, first, "")
	if err != nil {
		return err
	}
	versions, err := json.Marshal(map[string][]string{"names": t.names()})
	if err != nil {
		return err
	}
	ask := func(step, method, path, body string) {
		t.serve(step, t.server(), func() error { return fetch(t.ctx, method, t.registry.URL+path, t.registry.Token, body) })
	}
	ask("POST versions, of all", http.MethodPost, api.VersionsPath, string(versions))
	ask("POST artifacts, of one", http.MethodPost, api.ArtifactsPath, fmt.Sprintf(`{"artifacts":[{"name":%q,"digest":%q}],"compressed":true}`, first, info.Digest))
	ask("POST notices", http.MethodPost, api.NoticesPath, fmt.Sprintf(`{"namespaces":[%q]}`, namespace))
	ask("POST sync, nothing new", http.MethodPost, "/api/v1/sync", "{}")
	fill := strings.NewReplacer("NAME", first, "NS", namespace, "DIGEST", string(info.Digest), "LAYER", string(info.Content))
	for path := range strings.FieldsSeq(`/api/v1/search?q=ledger /api/v1/skills/NAME /api/v1/repos /api/v1/namespaces /api/v1/log /metrics
		/v2/_catalog /v2/NAME/tags/list /v2/NAME/manifests/latest /v2/NAME/blobs/LAYER /v2/NAME/referrers/DIGEST
		/ /search?q=ledger /feed.atom /skills /skills/NS /skills/NAME /skills/NAME/raw /skills/NAME/files /skills/NAME/plain/SKILL.md
		/skills/NAME/versions /skills/NAME/diff /skills/NAME/dependencies /skills/NAME/dependents /skills/NAME/security /skills/NAME/badge.svg`) {
		ask("GET "+path, http.MethodGet, fill.Replace(path), "")
	}
	return nil
}

func (t *tour) newUser(initFlags ...string) (*trial, error) {
	user, err := newTrial(t.ctx, t.data)
	if err == nil {
		_, err = user.run(append([]string{t.skillpkg(), "init", "--agent", "claude-code"}, initFlags...)...)
	}
	return user, err
}

func (t *tour) project() error {
	user, err := t.newUser("--registry", t.registry.URL)
	if err != nil {
		return err
	}
	t.command(user, "install, cold", t.names()...)
	if err := errors.Join(t.installed(user), setAside(agentDir)(user)); err != nil {
		return err
	}
	t.command(user, "install, from the cache")
	for _, step := range []string{"install, nothing to do", "install --frozen", "update", "outdated", "list", "tree", "verify", "audit", "sbom", "prompt", "stats", "search ledger"} {
		t.command(user, step)
	}
	t.command(user, "why", first)
	t.command(user, "info", first)
	t.command(user, "diff", first, "1.0.0", "1.1.0")
	if err := errors.Join(t.installed(user), t.agent(user)); err != nil {
		return err
	}
	t.command(user, "vendor")
	if err := os.Rename(filepath.Join(user.project, agentDir), filepath.Join(user.dir, "unvendored")); err != nil {
		return err
	}
	t.command(user, "install, vendored")
	doc := filepath.Join(user.project, agentDir, "s0", "SKILL.md")
	text, err := os.ReadFile(doc)
	if err := errors.Join(err, writeFile(doc, string(text)+"An edit.\n")); err != nil {
		return err
	}
	t.command(user, "patch", first)
	t.command(user, "remove, all", t.names()...)
	user.env = append(user.env, t.registry.AdminEnv()...)
	t.command(user, "channel set", first, "stable", "1.0.0")
	for _, action := range []string{"deprecate", "yank", "revoke"} {
		t.command(user, action, first+"@1.1.0", "--reason", "a trial")
	}
	t.command(user, "cache clean")
	return nil
}

func (t *tour) agent(user *trial) error {
	cmd := exec.CommandContext(t.ctx, t.skillpkg(), "mcp")
	cmd.Dir, cmd.Env = user.project, user.env
	start := time.Now()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(t.ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	server := process(cmd.Process.Pid)
	_, err = session.ListTools(t.ctx, nil)
	t.note("mcp, until tools/list", cost{time.Since(start), time.Duration(server.cpu() * float64(time.Second)), server.mib("VmHWM")}, err)
	t.serve("MCP resources/list", server, func() error {
		_, err := session.ListResources(t.ctx, nil)
		return err
	})
	for _, c := range [][2]string{
		{"list_skills", `{}`}, {"search_skills", `{"query":"monthly ledger"}`}, {"search_registry", `{"query":"monthly ledger"}`},
		{"load_skill", `{"name":"s0"}`}, {"read_skill_file", `{"name":"s0","path":"SKILL.md"}`},
	} {
		t.serve("MCP "+c[0], server, func() error {
			result, err := session.CallTool(t.ctx, &mcp.CallToolParams{Name: c[0], Arguments: json.RawMessage(c[1])})
			if err == nil && result.IsError {
				text, _ := json.Marshal(result.Content) // it came as JSON
				err = errors.New(string(text))
			}
			return err
		})
	}
	return session.Close()
}

func (t *tour) fromGit() error {
	user, err := t.newUser()
	if err != nil {
		return err
	}
	t.command(user, "install, from git", t.url(), "--all", "--allow-unsigned")
	t.command(user, "update, from git")
	t.command(user, "verify, from git")
	return t.installed(user)
}

func (t *tour) author() error {
	user, err := newTrial(t.ctx, t.data)
	if err != nil {
		return err
	}
	if _, err := user.run("git", "clone", "-q", t.url(), "."); err != nil {
		return err
	}
	if err := errors.Join(writeFile(filepath.Join(user.project, "skills", "s0", "notes.md"), "News.\n"), rig.Release(user.project, time.Now())); err != nil {
		return err
	}
	t.command(user, "lint")
	t.command(user, "publish --dry-run")
	return nil
}
