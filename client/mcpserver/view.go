package mcpserver

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A card is what is kept of a skill between requests, while its stamp stays the same.
type card struct {
	stamp       string
	uri         string // of its folder, with a slash at the end
	description string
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

// A view is the skills that one request may use.
type view struct {
	asked time.Time
	shelf *client.Shelf
	items []item
}

func (v *view) find(name string) (item, error) {
	found, err := v.shelf.Find(strings.TrimSpace(name))
	if err != nil {
		return item{}, err
	}
	for _, it := range v.items {
		if it.Installed == found {
			return it, nil
		}
	}
	return item{}, fmt.Errorf("%s cannot be read; the server's log says why", found.Name)
}

// refresh verifies the skills and brings the SDK's tools and resources in step, which notifies the client.
func (s *server) refresh(ctx context.Context) (*view, error) {
	v := &view{asked: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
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
	cards := make(map[string]*card, len(v.shelf.Skills))
	for _, installed := range v.shelf.Skills {
		namespace, _ := skill.Split(installed.Name)
		uri := scheme + escape(namespace+"/"+installed.Folder()) + "/"
		stamp := fmt.Sprint(installed.Entry, installed.MayRun, installed.Sum(skill.DocFile), installed.Sum(skill.ConfigFile), installed.Sum(schema.File))
		c := s.cards[uri]
		if c == nil || c.stamp != stamp {
			c = &card{stamp: stamp, uri: uri}
			if err := c.read(installed, warn); err != nil {
				warn(fmt.Errorf("%s is left out: %w", installed.Name, err))
				continue
			}
		}
		cards[uri], v.items = c, append(v.items, item{installed, c})
	}
	for uri, old := range s.cards {
		if cards[uri] != old {
			s.sdk.RemoveResources(old.docURI())
			if old.tool != nil {
				s.sdk.RemoveTools(old.tool.Name)
			}
		}
	}
	for _, it := range v.items {
		if s.cards[it.uri] != it.card {
			s.sdk.AddResource(&mcp.Resource{URI: it.docURI(), Name: it.Folder(), Description: it.description, MIMEType: markdown}, s.readResource)
			if it.tool != nil {
				s.offer(it, warn)
			}
		}
	}
	s.offerTasks(slices.ContainsFunc(v.items, func(it item) bool { return it.tool != nil }))
	s.cards, s.warned = cards, warned
	return v, nil
}

// maxDescription is the limit that the Agent Skills specification sets.
const maxDescription = 1024

func (c *card) read(installed *client.Installed, warn func(error)) error {
	doc, err := installed.Doc()
	if err != nil {
		return err
	}
	c.description = oneLine(doc.Description, maxDescription)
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

func (s *server) recordListing(v *view, offered []item) {
	if len(offered) == 0 {
		return
	}
	e := usage.Event{Kind: usage.List}
	for _, it := range offered {
		e.Offered, e.Tokens = append(e.Offered, it.String()), e.Tokens+skill.Tokens(it.line())
	}
	s.record(v, e)
}

// recordRead logs a file that went to the agent. Only the start of SKILL.md counts as a load.
func (s *server) recordRead(v *view, it item, path string, offset int, text string) {
	kind := usage.Read
	if path == skill.DocFile && offset == 0 {
		kind = usage.Load
	}
	s.record(v, usage.Event{Kind: kind, Skill: it.Name, Version: it.Version.String(), Tokens: skill.Tokens(text)})
}
