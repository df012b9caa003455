package capability

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// maxHosts bounds what a list of links can add to a Set.
const maxHosts = 200

type collector struct {
	set   Set
	hosts map[string]bool
	json  map[string]string // the text of JSON files, by path in lower case
	pages map[string]Set    // what other Markdown files could do as a plugin's commands, by the same
}

func (c *collector) add(kind Kind, detail string) {
	c.set = append(c.set, Capability{kind, strings.Clone(detail)})
}

// unreadable names the content too, so that each change to such a file counts as a gain.
func (c *collector) unreadable(name, source string) {
	c.add(Unreadable, name+" ("+artifact.DigestOf([]byte(source)).Hex()[:32]+")")
}

func newCollector() *collector {
	return &collector{set: Set{}, hosts: map[string]bool{}, json: map[string]string{}, pages: map[string]Set{}}
}

// Of returns a skill's capabilities. It fails only if a file cannot be read.
func Of(files []artifact.File) (Set, error) { return OfStream(artifact.StreamOf(files)) }

// OfLayer is Of for packed files. Its arguments are artifact.ReadLayer's.
func OfLayer(r io.Reader, want artifact.Digest, folder string) (Set, error) {
	return OfStream(func(visit func(artifact.File, io.Reader) error) error {
		return artifact.ReadLayer(r, want, folder, visit)
	})
}

// OfStream is Of for a stream, of which it holds one file at a time.
func OfStream(files artifact.Stream) (Set, error) {
	c := newCollector()
	err := files(func(f artifact.File, content io.Reader) error {
		if err := c.read(f, content); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.finish(), nil
}

func (c *collector) read(f artifact.File, content io.Reader) error {
	data, err := text.ReadForScan(f.Path, f.Size, content)
	if err != nil {
		return err
	}
	if f.Executable && !isDocument(f.Path) || bytes.HasPrefix(data, []byte("#!")) || text.IsScript(f.Path) {
		c.add(Script, f.Path)
	}
	if text.IsBinary(f.Path, data) {
		return nil
	}
	source, err := text.View(data)
	if err != nil {
		return err
	}
	c.findHosts(source)
	// Many file systems ignore letter case.
	switch name := strings.ToLower(f.Path); {
	case name == "skill.md":
		c.readDoc(skill.DocFile, data, source)
	case path.Base(name) == "skill.md":
		c.set = append(c.set, ofPage(f.Path, data, source)...)
	case path.Ext(name) == ".md":
		c.pages[name] = ofPage(f.Path, data, source)
	case name == skill.ConfigFile:
		c.readConfig(data)
	case name == "agents/openai.yaml":
		c.readCodex(source)
	case path.Ext(name) == ".json":
		c.json[name] = source
	}
	return nil
}

func (c *collector) finish() Set {
	c.readPlugin()
	slices.SortFunc(c.set, compare)
	return slices.Compact(c.set)
}

// isDocument picks out files whose executable bit is a slip of some file system.
func isDocument(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".csv", ".png", ".jpg", ".svg":
		return true
	}
	return false
}

func (c *collector) readConfig(data []byte) {
	config, err := skill.ParseConfig(data)
	if err != nil {
		c.unreadable(skill.ConfigFile, string(data))
		return
	}
	p := config.Permissions
	if config.Run != nil {
		c.add(Run, compact(config.Run.Command))
		if !p.Approval {
			c.add(Permission, "run without approval")
		}
	}
	if p.Network {
		c.add(Permission, "network")
	}
	for _, dir := range p.Read {
		c.add(Permission, "read "+path.Clean(dir))
	}
	for _, dir := range p.Write {
		c.add(Permission, "write "+path.Clean(dir))
	}
	for _, name := range p.Env {
		c.add(Permission, "env "+name)
	}
}

// findShell finds !`command` and blocks that open with ```!. Agents look for
// them in the raw text, so one that is quoted in a code block counts too.
func (c *collector) findShell(source string) {
	for _, fence := range []string{"```", "~~~"} {
		for _, after, ok := strings.Cut(source, fence+"!"); ok; _, after, ok = strings.Cut(after, fence+"!") {
			var block string
			block, after, _ = strings.Cut(after, fence)
			c.add(Shell, strings.TrimSpace(block))
		}
	}
	for rest := source; ; {
		before, after, ok := strings.Cut(rest, "!`")
		if !ok {
			return
		}
		rest = after
		// After a word or a backtick, the ! ends a span of code, as in `panic!`.
		if before != "" && !strings.ContainsAny(before[len(before)-1:], " \t\r\n\v\f") && before[len(before)-1] < 0x80 {
			continue
		}
		if command, _, closed := strings.Cut(after, "`"); closed && strings.TrimSpace(command) != "" {
			c.add(Shell, strings.TrimSpace(command))
		}
	}
}

func (c *collector) findHosts(source string) {
	for _, rest, ok := strings.Cut(source, "://"); ok && len(c.hosts) < maxHosts; _, rest, ok = strings.Cut(rest, "://") {
		host := rest[:min(len(rest), 300)]
		if end := strings.IndexAny(host, "/?#\\ \t\n\"'`<>()"); end >= 0 {
			host = host[:end]
		}
		host = strings.ToLower(host[strings.LastIndexByte(host, '@')+1:])
		host = host[:len(host)-len(strings.TrimLeft(host, "abcdefghijklmnopqrstuvwxyz0123456789.-"))]
		if host = strings.Trim(host, ".-"); strings.Contains(host, ".") && !c.hosts[host] {
			c.hosts[host] = true
			c.add(Host, host)
		}
	}
}
