package capability

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/skill"
)

const pluginFile = ".claude-plugin/plugin.json"

func (c *collector) readDoc(name string, data []byte, source string) {
	c.findShell(source)
	if !strings.HasPrefix(strings.TrimSpace(source), "---") {
		return
	}
	doc, err := skill.ParsePage(data)
	if err != nil {
		c.unreadable(name, source)
		return
	}
	for _, tool := range doc.AllowedTools {
		c.add(Tool, tool)
	}
	r := renderer{}
	for _, f := range doc.Fields { // repeats too: agents differ on which one wins
		switch f.Key {
		case "hooks":
			events := skill.Entries(f.Value)
			for _, event := range events {
				c.add(Hook, event.Key+" "+r.render(event.Value))
			}
			if events == nil && f.Value.Tag != "!!null" && f.Value.Kind != yaml.MappingNode {
				c.add(Hook, r.render(f.Value))
			}
		case "command-dispatch":
			c.add(Dispatch, strings.TrimSpace(r.render(f.Value)+" "+r.render(doc.Field("command-tool"))))
		case "metadata":
			// Loose YAML, such as JSON5, arrives as text.
			for _, n := range []*yaml.Node{f.Value, skill.Child(f.Value, "openclaw")} {
				if n != nil && n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "install") {
					c.add(Installer, r.render(n))
				}
			}
			for _, installer := range listOf(skill.Child(f.Value, "openclaw", "install")) {
				c.add(Installer, r.render(installer))
			}
		}
	}
}

// ofPage reads a skill within the skill, which a plugin or an agent that
// searches folders will load, or a plugin's command. Its path is part of what
// it can do, so that a hook which moves out of an example is a gain.
func ofPage(name string, data []byte, source string) Set {
	var page collector
	page.readDoc(name, data, source)
	for i, found := range page.set {
		if found.Kind != Unreadable {
			page.set[i].Detail = name + ": " + found.Detail
		}
	}
	return page.set
}

// readCodex finds the MCP servers that Codex would add to the user's settings.
func (c *collector) readCodex(source string) {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(source), &doc) != nil {
		c.unreadable("agents/openai.yaml", source)
		return
	}
	r := renderer{}
	for _, root := range doc.Content {
		for _, tool := range listOf(skill.Child(root, "dependencies", "tools")) {
			if kind := skill.Child(tool, "type"); kind == nil || !strings.EqualFold(kind.Value, "mcp") {
				continue
			}
			var parts []string
			for _, f := range skill.Entries(tool) {
				if f.Key != "type" && f.Key != "description" {
					parts = append(parts, f.Key+": "+r.render(f.Value))
				}
			}
			c.add(Server, strings.Join(parts, ", "))
		}
	}
}

// readPlugin finds hooks, servers and commands in a plugin's usual files, in its
// manifest, and in the files that the manifest names.
func (c *collector) readPlugin() {
	c.readJSON(Server, "mcpServers", ".mcp.json")
	source, ok := c.json[pluginFile]
	if !ok {
		return
	}
	c.add(Plugin, pluginFile)
	c.readJSON(Hook, "hooks", "hooks/hooks.json")
	c.readJSON(Server, "lspServers", ".lsp.json")
	var manifest map[string]any
	if json.Unmarshal([]byte(source), &manifest) != nil {
		c.unreadable(pluginFile, source)
	}
	for key, kind := range map[string]Kind{"hooks": Hook, "mcpServers": Server, "lspServers": Server} {
		read := map[string]bool{}
		for _, value := range valuesOf(manifest[key]) {
			switch value := value.(type) {
			case string:
				if name := strings.ToLower(path.Clean(value)); !read[name] {
					read[name] = true
					c.add(kind, value)
					c.readJSON(kind, key, name)
				}
			case map[string]any:
				c.addEntries(kind, key, value)
			}
		}
	}
	c.readCommands(slices.Concat([]any{"commands", "agents"}, valuesOf(manifest["commands"]), valuesOf(manifest["agents"])))
}

// readCommands counts the pages at or below some paths. In place of a path, a
// manifest may have commands by name, each with its own tools and file or text.
func (c *collector) readCommands(values []any) {
	places := map[string]bool{}
	addPlace := func(value any) {
		if place, ok := value.(string); ok {
			places[strings.ToLower(path.Join("/", strings.ReplaceAll(place, `\`, "/")))] = true
		}
	}
	for _, value := range values {
		addPlace(value)
		commands, _ := value.(map[string]any)
		for name, value := range commands {
			command, _ := value.(map[string]any)
			addPlace(command["source"])
			content, _ := command["content"].(string)
			c.set = append(c.set, ofPage("/"+name, []byte(content), content)...)
			for _, tool := range valuesOf(command["allowedTools"]) {
				c.add(Tool, fmt.Sprintf("/%s: %v", name, tool))
			}
		}
	}
	for name, found := range c.pages {
		place := path.Join("/", name)
		for place != "/" && !places[place] {
			place = path.Dir(place)
		}
		if places[place] {
			c.set = append(c.set, found...)
		}
	}
}

// valuesOf is listOf for JSON.
func valuesOf(value any) []any {
	if values, isList := value.([]any); isList || value == nil {
		return values
	}
	return []any{value}
}

func (c *collector) readJSON(kind Kind, key, name string) {
	source, ok := c.json[name]
	var entries map[string]any
	if ok && json.Unmarshal([]byte(source), &entries) != nil {
		c.unreadable(name, source)
	}
	c.addEntries(kind, key, entries)
}

// addEntries adds each entry of an object, which may be wrapped in key.
func (c *collector) addEntries(kind Kind, key string, entries map[string]any) {
	if inner, ok := entries[key].(map[string]any); ok {
		entries = inner
	}
	for name, value := range entries {
		c.add(kind, name+" "+compact(value))
	}
}

// compact returns JSON with sorted keys, so that a new layout is no gain.
func compact(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is strings, or came from JSON
	return strings.TrimSpace(b.String())
}

// listOf returns the distinct items of a list, or any other value as a list of one.
func listOf(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Tag == "!!null" {
		return nil
	} else if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	var items []*yaml.Node
	seen := map[*yaml.Node]bool{}
	for _, item := range n.Content {
		if item.Alias != nil {
			item = item.Alias
		}
		if !seen[item] {
			seen[item], items = true, append(items, item)
		}
	}
	return items
}

// A renderer writes YAML on one line. It spells each anchor out once, since
// aliases could otherwise multiply the text without end.
type renderer map[*yaml.Node]bool

func (r renderer) render(n *yaml.Node) string {
	var b strings.Builder
	r.write(&b, n)
	return b.String()
}

func (r renderer) write(b *strings.Builder, n *yaml.Node) {
	switch {
	case n == nil:
	case n.Alias != nil:
		r.write(b, n.Alias)
	case r[n]:
		b.WriteString("*" + n.Anchor)
	case n.Kind == yaml.ScalarNode:
		r[n] = true
		b.WriteString(strings.TrimSpace(n.Value))
	default:
		r[n] = true
		marks := "[],,"
		if n.Kind == yaml.MappingNode {
			marks = "{},:"
		}
		b.WriteByte(marks[0])
		for i, item := range n.Content {
			if i > 0 {
				b.Write([]byte{marks[2+i%2], ' '})
			}
			r.write(b, item)
		}
		b.WriteByte(marks[1])
	}
}
