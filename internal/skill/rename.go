package skill

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// Rename returns a SKILL.md with its name line changed or added. Every other
// byte stays, and with them the encoding, byte order mark and line ends.
func Rename(data []byte, newName string) ([]byte, error) {
	front, err := findFrontmatter(data)
	if err != nil {
		return nil, err
	}
	value, err := yaml.Marshal(newName) // quotes names such as 2048 and true
	if err != nil {
		return nil, err
	}
	encode := encoderFor(data)
	lines := splitLines(data, encode("\n"))
	nameLine := func(indent string, like []byte) []byte {
		end := "\n"
		if bytes.HasSuffix(like, encode("\r\n")) {
			end = "\r\n"
		}
		return encode(indent + "name: " + string(bytes.TrimSpace(value)) + end)
	}
	indent, found := "", false
	for _, e := range front.entries() {
		if indent = e.indent; e.key == "name" {
			old := lines[e.line-1:][:len(e.lines)]
			line := nameLine(indent, old[0])
			clear(old)
			old[0], found = line, true
		}
	}
	if !found {
		lines = slices.Insert(lines, front.line-1, nameLine(indent, lines[front.line-2]))
	}
	out := bytes.Join(lines, nil)

	// Flow style or an alias can tie the name line to other fields.
	after, err := Parse(out, newName)
	if err == nil && after.RawName == newName {
		if before, err := Parse(data, newName); err != nil || before.Description == after.Description {
			return out, nil
		}
	}
	if err != nil {
		return nil, fault.Invalid.New("cannot set the name to %q: %w", newName, err)
	}
	return nil, fault.Invalid.New("cannot set the name to %q: the frontmatter has no name line that stands alone", newName)
}

// encoderFor returns a function that writes text in the encoding of data.
func encoderFor(data []byte) func(string) []byte {
	var order binary.AppendByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return func(s string) []byte { return []byte(s) }
	}
	return func(s string) (out []byte) {
		for _, unit := range utf16.Encode([]rune(s)) {
			out = order.AppendUint16(out, unit)
		}
		return out
	}
}

// splitLines cuts data after each newline, which is one code unit wide.
func splitLines(data, newline []byte) [][]byte {
	var lines [][]byte
	start := 0
	for end := len(newline); end <= len(data); end += len(newline) {
		if bytes.HasSuffix(data[:end], newline) {
			lines, start = append(lines, data[start:end]), end
		}
	}
	return append(lines, data[start:])
}
