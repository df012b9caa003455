package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A card is what is kept of a skill between requests, while its stamp stays the same.
type card struct {
	stamp       string
	uri         string // of its folder, with a slash at the end
	description string
	manual      bool // it is loaded only by name, when a person asks for it
	keywords    []string
	permissions skill.Permissions
	tool        *mcp.Tool // nil unless the profile may run it
	wrapsInput  bool
	wrapsOutput bool
}

func (c *card) docURI() string { return c.uri + skill.DocFile }

type item struct {
	*client.Installed
	*card
}

// called returns a name that finds this skill and no other.
func (it item) called() string {
	if _, bare := skill.Split(it.Name); bare != it.Folder() {
		return it.Folder()
	}
	return it.Name
}

func (it item) line() string { return it.called() + ": " + it.description }

// served returns the skill's files, without the links that a local skill may have.
func (it item) served() []string {
	return slices.DeleteFunc(it.Files(), func(path string) bool { return it.Sum(path) == "" })
}

// A view is the skills as one refresh found them. It does not change afterwards.
type view struct {
	shelf *client.Shelf
	items []item
	byURI map[string]item // of the skill's folder
	tools map[string]bool // the names of those that run a skill
}

// choices returns the skills that a model may pick by itself.
func (v *view) choices() []item {
	return slices.DeleteFunc(slices.Clone(v.items), func(it item) bool { return it.manual })
}

func (v *view) lacksTool(name string) bool {
	return strings.HasPrefix(name, toolPrefix) && !v.tools[name]
}

func uriOf(installed *client.Installed) string {
	namespace, _ := skill.Split(installed.Name)
	return scheme + escape(namespace+"/"+installed.Folder()) + "/"
}

// current returns a view that is up to date with the project, though maybe not with each skill's files.
func (s *server) current(ctx context.Context) (*view, error) {
	if v := s.latest.Load(); v.shelf.Current() {
		return v, nil
	}
	return s.refresh(ctx)
}

// one returns the skill that pick chooses, verified for this request. Unless
// something has changed, it looks at no other skill.
func (s *server) one(ctx context.Context, pick func(*view) (item, error)) (item, error) {
	if it, err := pick(s.latest.Load()); err == nil && it.Current() {
		return it, nil
	}
	v, err := s.refresh(ctx)
	if err != nil {
		return item{}, err
	}
	return pick(v)
}

// named is one for a name that an agent typed.
func (s *server) named(ctx context.Context, name string) (item, error) {
	return s.one(ctx, func(v *view) (item, error) {
		found, err := v.shelf.Find(strings.TrimSpace(name))
		if err != nil {
			return item{}, err
		}
		it, ok := v.byURI[uriOf(found)]
		if !ok {
			return it, fmt.Errorf("%s cannot be read; the server's log says why", found.Name)
		}
		return it, nil
	})
}

// refresh verifies every skill and brings the SDK's tools and resources in step, which notifies the client.
func (s *server) refresh(ctx context.Context) (*view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := cmp.Or(s.latest.Load(), new(view)) // what the SDK now offers
	if last.shelf != nil && last.shelf.AllCurrent(ctx) {
		return last, nil
	}
	v := &view{tools: map[string]bool{}}
	var err error
	if v.shelf, err = s.Project.Verified(ctx, s.Profile); err != nil {
		return nil, err
	}
	warned := map[string]bool{}
	warn := func(err error) {
		if warned[err.Error()] = true; !s.warned[err.Error()] {
			s.Warn(err)
		}
	}
	for _, w := range v.shelf.Warnings {
		warn(w.Err)
	}
	v.byURI = make(map[string]item, len(v.shelf.Skills))
	for _, installed := range v.shelf.Skills {
		uri := uriOf(installed)
		stamp := fmt.Sprint(installed.Entry, installed.MayRun, installed.Sum(skill.DocFile), installed.Sum(skill.ConfigFile), installed.Sum(schema.File))
		c := last.byURI[uri].card
		if c == nil || c.stamp != stamp {
			c = &card{stamp: stamp, uri: uri}
			if err := c.read(installed, warn); err != nil {
				warn(fmt.Errorf("%s is left out: %w", installed.Name, err))
				continue
			}
		}
		v.byURI[uri], v.items = item{installed, c}, append(v.items, item{installed, c})
	}
	for uri, old := range last.byURI {
		if v.byURI[uri].card != old.card {
			s.sdk.RemoveResources(old.docURI())
			if old.tool != nil {
				s.sdk.RemoveTools(old.tool.Name)
			}
		}
	}
	for _, it := range v.items {
		if last.byURI[it.uri].card != it.card {
			s.sdk.AddResource(&mcp.Resource{URI: it.docURI(), Name: it.Folder(), Description: it.description, MIMEType: markdown}, s.readResource)
			if it.tool != nil {
				s.offer(it, warn)
			}
		}
		if it.tool != nil {
			v.tools[it.tool.Name] = true
		}
	}
	s.offerTasks(len(v.tools) > 0)
	s.warned = warned
	s.latest.Store(v)
	return v, nil
}

// maxDescription is the limit that the Agent Skills specification sets.
const maxDescription = 1024

func (c *card) read(installed *client.Installed, warn func(error)) error {
	doc, err := installed.Doc()
	if err != nil {
		return err
	}
	c.description, c.manual = oneLine(doc.Description, maxDescription), doc.Manual
	config, declared, err := installed.Runnable()
	if err != nil {
		warn(fmt.Errorf("not offered as a tool: %w", err))
		return nil
	}
	c.keywords, c.permissions = config.Keywords, config.Permissions
	if config.Run != nil && installed.MayRun {
		c.makeTool(installed, declared)
	}
	return nil
}

// oneLine returns a copy, so that no whole file stays in memory for its sake.
func oneLine(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func escape(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}
