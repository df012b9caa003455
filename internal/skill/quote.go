package skill

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Loose returns the top-level fields of a SKILL.md that are not valid YAML by themselves.
func Loose(data []byte) []Field {
	front, _ := findFrontmatter(data)
	var loose []Field
	for _, e := range front.entries() {
		if e.strict() == nil {
			loose = append(loose, Field{e.key, e.line, textNode(e.text(), e.line)})
		}
	}
	return loose
}

// Quote returns a SKILL.md with its loose values in quotes, and every other
// byte as it was. It reports false unless the result is valid YAML that reads
// as the file did.
func Quote(data []byte) ([]byte, bool) {
	before, err := Parse(data, "unnamed")
	if err != nil {
		return nil, false
	}
	front, _ := findFrontmatter(data)
	encode := encoderFor(data)
	lines := splitLines(data, encode("\n"))
	for _, e := range front.entries() {
		if e.strict() != nil {
			continue
		}
		// Quotes would turn a broken list or map into text, and a comment too.
		isComment := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }
		isText := e.key == "description" || e.key == "argument-hint" || e.value != "" && !strings.ContainsAny(e.value[:1], "[{*&")
		if !isText || slices.ContainsFunc(e.lines, isComment) || strings.ContainsRune(e.text(), '\uFFFD') {
			return nil, false
		}
		old, end := lines[e.line-1:][:len(e.lines)], "\n"
		if bytes.HasSuffix(old[0], encode("\r\n")) {
			end = "\r\n"
		}
		clear(old)
		old[0] = encode(e.indent + e.key + ": " + strconv.Quote(e.text()) + end)
	}
	out := bytes.Join(lines, nil)
	after, err := Parse(out, "unnamed")
	same := func(a, b Field) bool {
		return a.Key == b.Key && a.Value.Kind == b.Value.Kind && (a.Value.Kind != yaml.ScalarNode || scalar(a.Value) == scalar(b.Value))
	}
	return out, err == nil && !after.Repaired && slices.EqualFunc(before.Fields, after.Fields, same) && maps.Equal(before.Metadata, after.Metadata)
}
