package index

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/text"
)

// Plugins returns the normal names of the Claude Code plugins that hold the
// folder dir.
func (t *Tree) Plugins(dir string) ([]string, error) {
	var names []string
	for above := path.Clean(strings.TrimLeft(dir, "/")); ; above = path.Dir(above) {
		plugins, err := t.pluginsIn(above)
		if err != nil {
			return nil, err
		}
		for _, p := range plugins {
			if within(dir, p.dir) && !slices.Contains(names, p.name) {
				names = append(names, p.name)
			}
		}
		if above == "." {
			return names, nil
		}
	}
}

type plugin struct{ name, dir string }

// A pluginFile is a plugin.json or a marketplace.json.
type pluginFile struct {
	Name    string
	Plugins []struct {
		Name, Source string
		Skills       []string
	}
}

// pluginsIn returns the plugins that dir/.claude-plugin declares.
func (t *Tree) pluginsIn(dir string) ([]plugin, error) {
	plugins, ok := t.pluginsAt[dir]
	if ok {
		return plugins, nil
	}
	add := func(name, dir string) {
		if name = normal(name); name != "" {
			plugins = append(plugins, plugin{name, dir})
		}
	}
	own, err := t.readPluginFile(join(dir, ".claude-plugin/plugin.json"))
	if err != nil {
		return nil, err
	}
	if own != nil {
		add(own.Name, dir)
	}
	var market *pluginFile
	if dir == "." {
		if market, err = t.readPluginFile(".claude-plugin/marketplace.json"); err != nil {
			return nil, err
		}
	}
	if market != nil {
		for _, p := range market.Plugins {
			if p.Source == "" {
				continue // it lives in another repository
			}
			if len(p.Skills) == 0 {
				add(p.Name, path.Clean(p.Source))
			}
			for _, skill := range p.Skills {
				add(p.Name, path.Join(p.Source, skill))
			}
		}
	}
	t.pluginsAt[dir] = plugins
	return plugins, nil
}

// readPluginFile returns nil for a file that is missing or unreadable.
func (t *Tree) readPluginFile(name string) (*pluginFile, error) {
	to, _, err := t.follow(name)
	if isFatal(err) {
		return nil, err
	}
	if to.id == "" || !to.kind.isFile() {
		return nil, nil
	}
	f, ok := t.repo.plugins.get(to.id)
	if !ok {
		data, err := t.repo.read(to.id, 1<<20)
		if isFatal(err) {
			return nil, err
		}
		// Fields of another shape are left empty, and the rest still count.
		source, _ := text.Decode(data)
		_ = json.Unmarshal([]byte(source), &f)
		t.repo.plugins.put(to.id, f, len(data))
	}
	return f, nil
}
