package artifact

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// DocName is the file that makes a folder a skill.
const DocName = "SKILL.md"

// The limits on one skill.
const (
	MaxBytes    = 64 << 20
	MaxFiles    = 5000
	MaxDocBytes = 2 << 20

	maxPathBytes    = 1024
	maxElementBytes = 255
)

// CheckFiles applies the path rule and the limits to a skill's files,
// without reading them.
func CheckFiles(files []File) error {
	var r rule
	for _, f := range files {
		if err := r.admit(f.Path, f.Size); err != nil {
			return err
		}
	}
	return r.finish()
}

// A rule admits the files of one skill in turn. Packing and unpacking share
// it, so that whatever is published can be installed on every system.
type rule struct {
	files int
	bytes int64
	seen  map[string]entry // by folded path
}

type entry struct {
	path  string
	isDir bool
}

func (r *rule) admit(name string, size int64) error {
	if err := CheckPath(name); err != nil {
		return err
	}
	r.files++
	switch {
	case r.files > MaxFiles:
		return errors.New("more than 5,000 files, the limit for a skill")
	case name == DocName && size > MaxDocBytes:
		return fmt.Errorf("%s is over its limit of 2 MiB", DocName)
	case size < 0 || size > MaxBytes-r.bytes:
		return fmt.Errorf("%q takes the skill over its limit of 64 MiB", name)
	}
	r.bytes += size
	if r.seen == nil {
		r.seen = map[string]entry{}
	}
	for e := (entry{name, false}); e.path != "."; e = (entry{path.Dir(e.path), true}) {
		key := Fold(e.path)
		other, ok := r.seen[key]
		switch {
		case !ok:
			r.seen[key] = e
		case other.path != e.path:
			return fmt.Errorf("paths %q and %q differ only in letter case", other.path, e.path)
		case e.isDir && other.isDir:
			return nil
		default:
			return fmt.Errorf("path %q occurs twice", e.path)
		}
	}
	return nil
}

func (r *rule) finish() error {
	if r.seen[Fold(DocName)] != (entry{path: DocName}) {
		return fmt.Errorf("no %s", DocName)
	}
	return nil
}

// Fold maps all the spellings that macOS or Windows take for one path to one string.
func Fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
		}
	}
	return strings.ToLower(name)
}

// CheckPath reports why a slash-separated path may not be in a skill.
func CheckPath(name string) error {
	if why := pathFault(name); why != "" {
		return fmt.Errorf("path %.200q %s", name, why)
	}
	return nil
}

func pathFault(name string) string {
	switch {
	case len(name) > maxPathBytes:
		return "is longer than 1,024 bytes"
	case !utf8.ValidString(name):
		return "is not UTF-8"
	case strings.ContainsFunc(name, unicode.IsControl):
		return "has a control character"
	case strings.Contains(name, `\`):
		return "has a backslash"
	case strings.HasPrefix(name, "/"), len(name) > 2 && name[1:3] == ":/":
		return "is absolute"
	}
	for element := range strings.SplitSeq(name, "/") {
		switch {
		case element == "..":
			return "leaves the skill with .."
		case element == "" || element == ".":
			return "has an empty part"
		case len(element) > maxElementBytes:
			return "has a part longer than 255 bytes"
		case isGitDir(element):
			return "names a .git folder"
		case IsDeviceName(element):
			return "is a Windows device name"
		}
	}
	return ""
}

// isGitDir also knows the spellings that NTFS and HFS+ open as .git.
func isGitDir(element string) bool {
	element = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, element)
	element, _, _ = strings.Cut(element, ":")
	element = strings.TrimRight(element, ". ")
	return strings.EqualFold(element, ".git") || strings.EqualFold(element, "git~1")
}

// IsDeviceName reports whether Windows opens a device for this file name,
// which it does whatever the extension.
func IsDeviceName(element string) bool {
	stem, _, _ := strings.Cut(element, ".")
	if stem = strings.TrimRight(stem, " "); len(stem) > len("conout$") {
		return false
	}
	switch stem = strings.ToLower(stem); stem {
	case "con", "prn", "aux", "nul", "conin$", "conout$":
		return true
	}
	isPort := strings.HasPrefix(stem, "com") || strings.HasPrefix(stem, "lpt")
	return isPort && utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "123456789¹²³")
}
