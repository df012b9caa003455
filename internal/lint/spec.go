package lint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// The specification's limits, in characters.
const (
	maxDescription   = 1024
	maxCompatibility = 500
)

const (
	specFields       = "name description license compatibility metadata allowed-tools"
	claudeCodeFields = "when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort context agent background hooks paths shell"
	openClawFields   = "homepage command-dispatch command-tool command-arg-mode"
)

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// vendorOf returns who documents a field that the specification lacks, or "".
func vendorOf(key string) string {
	switch {
	case isOneOf(key, claudeCodeFields):
		return "Claude Code"
	case isOneOf(key, openClawFields):
		return "OpenClaw"
	case key == "depends-on":
		return "skillpkg"
	}
	return ""
}

// NameFault says how a name breaks the specification, or returns "".
func NameFault(name string) string {
	name = norm.NFKC.String(name)
	switch {
	case name == "":
		return "is empty"
	case utf8.RuneCountInString(name) > skill.MaxNameLength:
		return fmt.Sprintf("is longer than %d characters", skill.MaxNameLength)
	case name != strings.ToLower(name):
		return "has upper-case letters"
	case strings.HasPrefix(name, "-") || strings.HasSuffix(name, "-"):
		return "starts or ends with a hyphen"
	case strings.Contains(name, "--"):
		return "has two hyphens in a row"
	}
	for _, r := range name {
		if r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r) {
			return fmt.Sprintf("has %q, which is no letter, digit or hyphen", r)
		}
	}
	return ""
}

func (s *subject) checkFrontmatter() {
	s.checkFile()
	s.checkYAML()
	s.checkName()
	s.checkFields()
}

func (s *subject) checkFile() {
	if s.docFile != skill.DocFile {
		level := finding.Error
		if s.docFile == "skill.md" { // which the validator accepts
			level = finding.Note
		}
		s.at(1).report(level, "file-name", "rename it to "+skill.DocFile, "agents look for %s, not %s", skill.DocFile, s.docFile)
		s.fixable(fix{last: true, apply: func(file string) error { return os.Rename(file, filepath.Join(filepath.Dir(file), skill.DocFile)) }})
	}
	const saveIt = "save it as UTF-8 without a byte order mark"
	switch {
	case text.IsUTF16(s.data):
		s.at(1).warn("encoding", saveIt, "the file is UTF-16, which the reference validator cannot read")
	case !utf8.Valid(s.data):
		s.at(1).warn("encoding", saveIt, "the file is not valid UTF-8")
	case bytes.HasPrefix(s.data, []byte("\uFEFF")):
		s.at(1).warn("encoding", saveIt, "a byte order mark hides the frontmatter from the reference validator")
	}
	source, _ := text.View(s.data) // it was parsed
	if !strings.HasPrefix(source, "---") {
		s.at(1).fail("frontmatter", "remove the blank space before ---", "the file does not start with ---")
		if bytes.HasPrefix(bytes.TrimLeft(s.data, " \t\r\n"), []byte("---")) {
			s.fixable(rewrite(func(data []byte) ([]byte, error) { return bytes.TrimLeft(data, " \t\r\n"), nil }))
		}
	}
	for i, line := range strings.SplitN(source, "\n", s.doc.BodyLine)[:s.doc.BodyLine-2] {
		if strings.Contains(line, "---") && strings.TrimSpace(line) != "---" {
			s.at(i+1).warn("yaml-style", "use another dash", "the reference validator ends the frontmatter at this ---")
		}
	}
}

func (s *subject) checkYAML() {
	if !s.doc.Repaired {
		return
	}
	// Claude Code documents values such as `argument-hint: [file] [format]`.
	loose := skill.Loose(s.data)
	where, what, level := s.at(1), "the frontmatter", finding.Error
	if len(loose) > 0 {
		i := slices.IndexFunc(loose, func(f skill.Field) bool { return vendorOf(f.Key) == "" })
		if i < 0 {
			i, level = 0, finding.Warning
		}
		where, what = s.at(loose[i].Line), fmt.Sprintf("the value of %.80q", loose[i].Key)
	}
	where.report(level, "yaml", "put text in double quotes, and indent with spaces", "%s is not valid YAML", what)
	if _, ok := skill.Quote(s.data); ok {
		s.fixable(rewrite(func(data []byte) ([]byte, error) {
			if quoted, ok := skill.Quote(data); ok {
				return quoted, nil
			}
			return nil, errors.New("it changed meanwhile")
		}))
	}
}

func (s *subject) checkName() {
	folder := path.Base(s.Path)
	if s.Path == "." {
		folder = s.RootName
	}
	name, where := s.doc.RawName, s.field("name")
	switch why := NameFault(name); {
	case name == "":
		where.fail("name", "add name: "+suggest(s.Name), "the frontmatter has no name")
	case why != "":
		where.fail("name", "write name: "+suggest(s.Name), "name %.80q %s", name, why)
	case norm.NFKC.String(name) == norm.NFKC.String(folder):
		return
	case s.Path == ".": // whoever clones a repository chooses its folder's name
		where.warn("name-folder", "name the repository "+name+", or move the skill into a folder of that name", "name %q differs from the repository's, %q", name, folder)
		return
	default:
		where.fail("name-folder", "rename the folder to "+name+", or change the name", "name %q differs from its folder's, %q", name, folder)
		return
	}
	// Only a name that skillpkg reads as it did before is mechanical.
	rename := func(data []byte) ([]byte, error) { return skill.Rename(data, s.Name) }
	isShared := func(e index.Entry) bool { return e.Name == s.docFile && e.Kind == index.KindSymlink }
	if _, err := rename(s.data); err == nil && NameFault(s.Name) == "" && !slices.ContainsFunc(s.list(s.Path), isShared) {
		s.fixable(rewrite(rename))
	}
}

// suggest turns a normal name into one that the specification allows.
func suggest(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' }), "-")
}

func (s *subject) checkFields() {
	seen := map[string]bool{}
	for _, f := range s.doc.Fields {
		where := s.at(f.Line)
		if seen[f.Key] {
			where.fail("yaml", "keep one of them", "%.80q is given twice", f.Key)
			continue
		}
		seen[f.Key] = true
		if vendor := vendorOf(f.Key); vendor != "" {
			where.warn("vendor-field", "keep it if the skill is for "+vendor+"; remove it to pass the reference validator", "%q is a field of %s, not of the specification", f.Key, vendor)
			continue
		} else if !isOneOf(f.Key, specFields) {
			mend := "move it under metadata, or remove it"
			if near, ok := text.Nearest(f.Key, strings.Fields(specFields+" "+claudeCodeFields)); ok {
				mend = fmt.Sprintf("did you mean %q?", near)
			} else if f.Key == "version" {
				mend += "; the git tag gives the version"
			}
			where.fail("unknown-field", mend, "neither the specification nor a known agent has the field %.80q", f.Key)
			continue
		}
		switch isText := isOneOf(f.Key, "name description compatibility"); {
		case isText && f.Value.Kind != yaml.ScalarNode:
			where.fail("yaml", "put the value in double quotes", "YAML reads %s as a list or a map, not as text", f.Key)
		case f.Key == "description" && f.Value.Style == 0 && f.Value.LineComment != "":
			where.warn("yaml-style", "put the value in double quotes", "YAML ends the description at %.40q", f.Value.LineComment)
		case isFancy(f.Value):
			where.warn("yaml-style", "write lists and maps one entry a line, without anchors", "%s uses [ ], { } or an anchor, which the reference validator's parser refuses", f.Key)
		}
	}
	if n := utf8.RuneCountInString(s.doc.Description); n > maxDescription {
		s.field("description").fail("description", "move the details into the body", "the description has %d characters, and the limit is %d", n, maxDescription)
	}
	if n := utf8.RuneCountInString(s.doc.Compatibility); n > maxCompatibility {
		s.field("compatibility").fail("compatibility", "move the details into the body", "compatibility has %d characters, and the limit is %d", n, maxCompatibility)
	}
}

func isFancy(n *yaml.Node) bool {
	return n.Style&yaml.FlowStyle != 0 || n.Anchor != "" || n.Kind == yaml.AliasNode || slices.ContainsFunc(n.Content, isFancy)
}
