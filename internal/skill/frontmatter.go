package skill

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// MaxFrontmatterBytes is the most text between the two lines of dashes.
const MaxFrontmatterBytes = 64 << 10

// maxRepairDepth bounds how often a line is parsed again during repair.
const maxRepairDepth = 8

// A block is a run of lines of YAML.
type block struct {
	lines []string
	line  int // of lines[0] in the file, from 1
}

type frontmatter struct {
	block
	body string
}

func findFrontmatter(data []byte) (frontmatter, error) {
	source, err := text.Decode(data)
	if err != nil {
		return frontmatter{}, fault.Invalid.New("not text: %w", err)
	}
	rest := strings.TrimLeft(source, " \t\n")
	front := frontmatter{block: block{line: strings.Count(source[:len(source)-len(rest)], "\n") + 2}}
	line, rest, _ := strings.Cut(rest, "\n")
	if !isFence(line) {
		return front, fault.Invalid.New("%w: the file must start with a line of ---", ErrNoFrontmatter)
	}
	for size := 0; rest != ""; {
		line, rest, _ = strings.Cut(rest, "\n")
		if isFence(line) {
			front.body = rest
			return front, nil
		}
		if size += len(line) + 1; size > MaxFrontmatterBytes {
			return front, fault.TooLarge.New("frontmatter is not closed within the limit of %d KiB", MaxFrontmatterBytes>>10)
		}
		// A copy, so that keeping a name does not keep the whole file in memory.
		front.lines = append(front.lines, strings.Clone(line))
	}
	return front, fault.Invalid.New("frontmatter is not closed by a line of ---")
}

func isFence(line string) bool { return strings.TrimRight(line, " \t\r") == "---" }

// parse returns the block as a mapping, and whether that took repair.
func (b block) parse() (*yaml.Node, bool) {
	if n := b.strict(); n != nil {
		return n, false
	}
	return b.repair(0), true
}

// strict returns the block as a mapping, or nil if YAML does not read it as one.
func (b block) strict() *yaml.Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(b.lines, "\n")+"\n"), &doc) != nil || len(doc.Content) != 1 || doc.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	shiftLines(doc.Content[0], b.line-1)
	return doc.Content[0]
}

func shiftLines(n *yaml.Node, by int) {
	n.Line += by
	for _, c := range n.Content {
		shiftLines(c, by)
	}
}

// repair reads each entry by itself, so that one loose value spoils no other.
// A value that YAML refuses is taken as the text that its author typed.
func (b block) repair(depth int) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: b.line}
	for _, e := range b.entries() {
		if n := e.strict(); n != nil {
			mapping.Content = append(mapping.Content, n.Content...)
			continue
		}
		value := textNode(e.text(), e.line)
		below := block{e.lines[1:], e.line + 1}
		isText := depth == 0 && (e.key == "description" || e.key == "name")
		if e.value == "" && !isText && depth < maxRepairDepth {
			if nested := below.repair(depth + 1); len(nested.Content) > 0 {
				value = nested
			}
		}
		mapping.Content = append(mapping.Content, textNode(e.key, e.line), value)
	}
	return mapping
}

func textNode(s string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s, Line: line}
}

// An entry is a line "key: value" and the lines that continue it.
type entry struct {
	block
	indent, key, value string
}

// entries splits the block at each key that is indented no more than the
// first. A list has no entries.
func (b block) entries() []entry {
	var all []entry
	for i, line := range b.lines {
		content := strings.TrimLeft(line, " \t")
		if content == "" || content[0] == '#' {
			continue
		}
		indent := line[:len(line)-len(content)]
		key, value, ok := strings.Cut(content, ":")
		key = strings.Trim(key, "\"' \t")
		isItem := strings.HasPrefix(content, "- ")
		ok = ok && !isItem && key != "" && !strings.ContainsAny(key, " \t") && !strings.HasPrefix(value, "//")
		switch {
		case ok && (len(all) == 0 || len(indent) <= len(all[0].indent)):
			all = append(all, entry{block{b.lines[i : i+1], b.line + i}, indent, key, strings.TrimSpace(value)})
		case len(all) > 0:
			last := &all[len(all)-1]
			last.lines = b.lines[last.line-b.line : i+1]
		case isItem:
			return nil
		}
	}
	return all
}

// text is the entry's value as typed, with its lines joined by spaces.
func (e entry) text() string {
	var parts []string
	if strings.Trim(e.value, "|>+-") != "" {
		parts = append(parts, e.value)
	}
	for _, line := range e.lines[1:] {
		if line = strings.TrimSpace(line); line != "" {
			parts = append(parts, line)
		}
	}
	s := strings.Join(parts, " ")
	if n := len(s); n >= 2 && (s[0] == '"' || s[0] == '\'') && s[n-1] == s[0] {
		return s[1 : n-1]
	}
	return s
}

// text reads a value that can only be meant as text, even if its colons or
// brackets happen to make it a YAML collection.
func (b block) text(n *yaml.Node) string {
	if n == nil || n.Kind == yaml.ScalarNode {
		return scalar(n)
	}
	for _, e := range b.entries() {
		if e.line <= n.Line && n.Line < e.line+len(e.lines) && len(n.Content) > 0 {
			return e.text()
		}
	}
	return ""
}

func scalar(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// Entries lists a mapping's entries. Those merged in with << come first, so
// that the mapping's own win.
func Entries(n *yaml.Node) []Field {
	var all []Field
	seen := map[*yaml.Node]bool{}
	var add func(n *yaml.Node)
	add = func(n *yaml.Node) {
		if n == nil || n.Kind != yaml.MappingNode || seen[n] {
			return
		}
		seen[n] = true
		var own []Field
		for pair := range slices.Chunk(n.Content, 2) {
			key, value := unalias(pair[0]), unalias(pair[1])
			switch {
			case key.Tag != "!!merge":
				own = append(own, Field{key.Value, pair[0].Line, value})
			case value.Kind == yaml.SequenceNode:
				for _, merged := range slices.Backward(value.Content) {
					add(unalias(merged))
				}
			default:
				add(value)
			}
		}
		all = append(all, own...)
	}
	add(n)
	return all
}

// Child follows keys down through mappings, and returns nil where one is missing.
func Child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		n = (&Doc{Fields: Entries(n)}).Field(key)
	}
	return n
}
