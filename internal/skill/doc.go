package skill

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// The files that describe a skill.
const (
	DocFile    = "SKILL.md"
	ConfigFile = "skill.toml"
)

// The errors for a file that is no skill at all, rather than a faulty one.
var (
	ErrNoFrontmatter = errors.New("no frontmatter")
	ErrNoDescription = errors.New("no description in the frontmatter")
)

// A Doc is a SKILL.md, read as leniently as agents read it.
type Doc struct {
	Name          string // normal form, without a namespace
	RawName       string // as written; empty if Name is the folder's
	Description   string
	License       string
	Compatibility string
	AllowedTools  []string
	Metadata      map[string]string // the entries of metadata that are scalars
	Internal      bool              // metadata.internal is true
	Manual        bool              // disable-model-invocation is true: only a person may pick the skill
	Siblings      []Sibling         // in order of first mention
	Body          string            // what follows the frontmatter, with LF line ends
	BodyLine      int               // the line of the file on which Body starts, from 1
	Fields        []Field           // every top-level key in order, repeats included
	Repaired      bool              // the frontmatter is not valid YAML as it stands
}

// A Field is a top-level key of the frontmatter. Line, and the lines of the
// nodes in Value, count from the start of the file.
type Field struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// A Sibling is a mention of another skill of the same repository. Whether
// there is such a skill is for the caller to find out.
type Sibling struct {
	Name string // as written
	Link bool   // Name is the folder in a path such as ../Name/SKILL.md
}

// Field returns the value of a top-level key, or nil. Of repeats, the last wins.
func (d *Doc) Field(key string) *yaml.Node {
	for _, f := range slices.Backward(d.Fields) {
		if f.Key == key {
			return f.Value
		}
	}
	return nil
}

// ParsePage reads the fields of a page that need not be a skill, such as a plugin's command.
func ParsePage(data []byte) (*Doc, error) {
	front, err := findFrontmatter(data)
	if err != nil {
		return nil, err
	}
	root, repaired := front.parse()
	d := &Doc{Body: front.body, BodyLine: front.line + len(front.lines) + 1, Fields: Entries(root), Repaired: repaired}
	d.RawName = front.text(d.Field("name"))
	d.Description = front.text(d.Field("description"))
	d.License = scalar(d.Field("license"))
	d.Compatibility = scalar(d.Field("compatibility"))
	d.AllowedTools = items(d.Field("allowed-tools"), splitTools)
	return d, nil
}

// Parse reads a SKILL.md. The skill takes the name of its folder if the
// frontmatter gives none. Errors give the cause; the caller adds the path.
func Parse(data []byte, folder string) (*Doc, error) {
	d, err := ParsePage(data)
	if err != nil {
		return nil, err
	}
	if d.Description == "" {
		return nil, d.noDescription()
	}
	if d.RawName != "" {
		folder = d.RawName
	}
	if d.Name, err = NormalizeName(folder); err != nil {
		return nil, err
	}
	size := 0
	for _, f := range Entries(d.Field("metadata")) {
		if f.Value.Kind == yaml.ScalarNode {
			if size += len(f.Value.Value); size > 2*MaxFrontmatterBytes {
				return nil, fault.TooLarge.New("aliases take the frontmatter over its limit of %d KiB", MaxFrontmatterBytes>>10)
			}
			if d.Metadata == nil {
				d.Metadata = map[string]string{}
			}
			d.Metadata[f.Key] = scalar(f.Value)
		}
	}
	d.Internal = strings.EqualFold(d.Metadata["internal"], "true")
	d.Manual = strings.EqualFold(scalar(d.Field("disable-model-invocation")), "true")
	d.Siblings = d.findSiblings()
	return d, nil
}

func (d *Doc) noDescription() error {
	var keys []string
	for _, f := range d.Fields {
		keys = append(keys, f.Key)
	}
	if near, ok := text.Nearest("description", keys); ok && near != "description" {
		return fault.Invalid.New("%w (is %q misspelt?)", ErrNoDescription, near)
	}
	return fault.Invalid.New("%w", ErrNoDescription)
}

func (d *Doc) findSiblings() []Sibling {
	var all []Sibling
	seen := map[Sibling]bool{}
	add := func(names []string, link bool) {
		for _, name := range names {
			if s := (Sibling{name, link}); !seen[s] {
				seen[s] = true
				all = append(all, s)
			}
		}
	}
	add(items(d.Field("depends-on"), splitNames), false)
	add(items(Child(d.Field("metadata"), "openclaw", "requires", "skills"), splitNames), false)
	add(linkedFolders(d.Description), true)
	add(linkedFolders(d.Body), true)
	return all
}

// linkedFolders finds each FOLDER of a path ../FOLDER/… in s.
func linkedFolders(s string) []string {
	var folders []string
	for {
		before, after, ok := strings.Cut(s, "../")
		if !ok {
			return folders
		}
		s = strings.TrimLeft(after, "./")
		if s != after || strings.HasSuffix(before, ".") {
			continue // ../../x lies further up, and .../x is an ellipsis
		}
		end := strings.IndexFunc(s, func(r rune) bool { return !isWord(r) && r != '-' && r != '.' && r != '%' })
		if end < 0 {
			end = len(s)
		}
		folder := strings.TrimRight(s[:end], ".")
		if folder == "" || !strings.HasPrefix(s[end:], "/") && strings.Contains(folder, ".") {
			continue // a file, such as ../README.md
		}
		if unescaped, err := url.PathUnescape(folder); err == nil {
			folder = unescaped
		}
		folders = append(folders, strings.Clone(folder))
	}
}

// items reads a list, or a scalar that split takes apart.
func items(n *yaml.Node, split func(string) []string) []string {
	if n == nil || n.Kind != yaml.SequenceNode {
		return split(scalar(n))
	}
	var all []string
	seen := map[*yaml.Node]bool{} // aliases must not multiply the text
	for _, item := range n.Content {
		item = unalias(item)
		if s := scalar(item); s != "" && !seen[item] {
			seen[item] = true
			all = append(all, s)
		}
	}
	return all
}

func splitNames(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// splitTools splits at commas and spaces outside parentheses, as in
// "Read, Bash(git log:*)".
func splitTools(s string) []string {
	// A list that is not valid YAML arrives as text.
	listed := strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]")
	if listed {
		s = s[1 : len(s)-1]
	}
	var tools []string
	depth, start := 0, 0
	for i, r := range s + " " {
		switch {
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case i == len(s), depth == 0 && (r == ',' || r == ' ' || r == '\t' || r == '\n'):
			if tool := strings.Trim(s[start:i], `"'`); tool != "" && tool != "-" {
				tools = append(tools, tool)
			}
			start = i + 1
		}
	}
	return tools
}
