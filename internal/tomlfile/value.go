package tomlfile

import (
	"fmt"
	"strings"
	"unicode"
)

// Quote returns s as a TOML string in double quotes.
func Quote(s string) string {
	plain := true
	for i := 0; plain && i < len(s); i++ {
		plain = ' ' <= s[i] && s[i] <= '~' && s[i] != '"' && s[i] != '\\'
	}
	if plain {
		return `"` + s + `"`
	}
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// List returns a TOML array of strings.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Inline returns a TOML table on one line.
func Inline(fields []Field) string {
	pairs := make([]string, len(fields))
	for i, f := range fields {
		pairs[i] = dotted([]string{f.Key}) + " = " + f.Value
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// Fields collects the keys of a table, leaving out those with a zero value.
type Fields []Field

// Text adds a string.
func (f *Fields) Text(key, value string) {
	if value != "" {
		*f = append(*f, Field{key, Quote(value)})
	}
}

// List adds an array of strings.
func (f *Fields) List(key string, values []string) {
	if len(values) > 0 {
		*f = append(*f, Field{key, List(values)})
	}
}

// Flag adds a boolean.
func (f *Fields) Flag(key string, value bool) {
	if value {
		*f = append(*f, Field{key, "true"})
	}
}

func dotted(key []string) string {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part
		if part == "" || strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			parts[i] = Quote(part)
		}
	}
	return strings.Join(parts, ".")
}
