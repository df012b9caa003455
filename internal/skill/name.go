// Package skill reads what describes a skill: its name, the frontmatter of its
// SKILL.md, and its skill.toml. A full name is a plain string, "namespace/name".
package skill

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// MaxNameLength is the most characters in a name or a namespace.
const MaxNameLength = 64

// maxOCIPart keeps two parts and a slash within the 255 bytes that registries
// allow a repository name.
const maxOCIPart = 127

// NormalizeName turns a title or a folder's name into one part of a name:
// NFKC, lower case, and a single hyphen for each run of anything but letters,
// digits and underscores.
func NormalizeName(raw string) (string, error) {
	name := raw
	if !isPlain(raw) {
		name = hyphenate(fold(raw))
	}
	switch {
	case name == "":
		return "", fault.Invalid.New("name %.80q has no letter or digit", raw)
	case utf8.RuneCountInString(name) > MaxNameLength:
		return "", fault.Invalid.New("name %.80q is longer than %d characters", raw, MaxNameLength)
	case isDevice(name):
		return "", fault.Invalid.New("name %.80q is a device on Windows, so no folder can have it", raw)
	case isPlain(name):
		return name, nil
	case hasScript(name, unicode.Latin) && hasScript(name, unicode.Cyrillic, unicode.Greek):
		return "", fault.Invalid.New("name mixes scripts: %+.80q has Latin letters beside Cyrillic or Greek ones", raw)
	case len(ociPart(name)) > maxOCIPart:
		return "", fault.Invalid.New("name %.80q is longer than %d bytes in punycode", raw, maxOCIPart)
	}
	return name, nil
}

// ParseName checks a full name that a person typed and returns its normal
// form. It forgives letter case, character width and spaces, but no other
// punctuation: "a/b@2" must not quietly become "a/b-2".
func ParseName(full string) (string, error) {
	namespace, name, ok := strings.Cut(full, "/")
	if !ok || namespace == "" || name == "" || strings.Contains(name, "/") {
		return "", fault.Hint(fault.Invalid.New("%.200q is not a skill name", full), "a name has the form namespace/name, such as finance/summary")
	}
	normalNamespace, err := NormalizeName(namespace)
	if err != nil {
		return "", err
	}
	normalName, err := NormalizeName(name)
	if err != nil {
		return "", err
	}
	if normalNamespace == namespace && normalName == name {
		return full, nil
	}
	normal := normalNamespace + "/" + normalName
	for _, r := range fold(namespace + name) {
		if !isWord(r) && r != '-' && r != ' ' {
			return "", fault.Hint(fault.Invalid.New("%.200q is not a skill name: it contains %q", full, r), "did you mean %s?", normal)
		}
	}
	return normal, nil
}

// Split returns the parts of a full name. A bare name has no namespace.
func Split(full string) (namespace, name string) {
	if namespace, name, ok := strings.Cut(full, "/"); ok {
		return namespace, name
	}
	return "", full
}

// OCIName returns the OCI repository name for a normal name. A part that OCI
// does not allow is written in punycode. No normal name has two hyphens in a
// row, so none can be mistaken for punycode.
func OCIName(full string) string {
	namespace, name := Split(full)
	if namespace == "" {
		return ociPart(name)
	}
	return ociPart(namespace) + "/" + ociPart(name)
}

// FromOCIName is the inverse of OCIName. It refuses every other spelling.
func FromOCIName(repository string) (string, error) {
	parts := strings.SplitN(repository, "/", 3)
	for i, part := range parts {
		if len(part) > maxOCIPart {
			continue
		}
		if decoded, err := idna.Punycode.ToUnicode(part); err == nil {
			parts[i] = decoded
		}
	}
	full, err := ParseName(strings.Join(parts, "/"))
	if err != nil || OCIName(full) != repository {
		return "", fault.Invalid.New("%.200q is not the OCI name of a skill", repository)
	}
	return full, nil
}

func ociPart(part string) string {
	if isPlain(part) && part[0] != '_' && part[len(part)-1] != '_' &&
		!strings.Contains(part, "___") && !strings.Contains(part, "_-") && !strings.Contains(part, "-_") {
		return part
	}
	// Punycode would leave an underscore where OCI forbids one. It does encode
	// the full-width one, which NFKC turns back. It fails only on overflow,
	// far above MaxNameLength.
	encoded, _ := idna.Punycode.ToASCII(strings.ReplaceAll(part, "_", "\uff3f"))
	return encoded
}

// isPlain reports whether s is ASCII and already in normal form.
func isPlain(s string) bool {
	for i := range len(s) {
		switch c := s[i]; {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '_':
		case c == '-' && i > 0 && i < len(s)-1 && s[i-1] != '-':
		default:
			return false
		}
	}
	return s != ""
}

// fold normalises twice because a lower-case letter may compose with a mark
// that its capital does not.
func fold(s string) string {
	return norm.NFKC.String(strings.ToLower(norm.NFKC.String(s)))
}

func hyphenate(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return !isWord(r) })
	kept := words[:0]
	for _, word := range words {
		if word = strings.TrimLeftFunc(word, unicode.IsMark); word != "" {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, "-")
}

// isWord counts marks, which are the vowels of many scripts, but nothing that
// is invisible.
func isWord(r rune) bool {
	return (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.In(r, unicode.Mn, unicode.Mc)) &&
		!unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func hasScript(s string, scripts ...*unicode.RangeTable) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.In(r, scripts...) })
}

func isDevice(name string) bool {
	if len(name) == 4 && '1' <= name[3] && name[3] <= '9' {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return name == "con" || name == "prn" || name == "aux" || name == "nul"
}

// ParseNamespace checks a namespace that a person typed, and returns its one spelling.
func ParseNamespace(typed string) (string, error) {
	name, err := ParseName(typed + "/x")
	if err != nil {
		err = fault.Invalid.New("%.100q is not a namespace", typed)
		return "", fault.Hint(err, "a namespace has letters, digits, _ and single hyphens, as in --namespace data-team")
	}
	namespace, _ := Split(name)
	return namespace, nil
}
