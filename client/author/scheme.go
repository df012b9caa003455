package author

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// stemOf returns what comes before the first digit of a tag's version.
func stemOf(t index.Tag, prefix string) string {
	start := len(prefix) + len(t.Scope)
	return t.Name[:start+strings.IndexAny(t.Name[start:], "0123456789")]
}

// stem returns how the next tag starts, going by the repository's tags, newest first.
func stem(tags []index.Tag, prefix, only string, coversAll func(index.Tag) bool) (string, error) {
	if only == "" {
		if i := slices.IndexFunc(tags, coversAll); i >= 0 {
			return stemOf(tags[i], prefix), nil
		} else if len(tags) > 0 {
			return "", fault.Hint(fault.Usage.New("this repository tags its skills one by one, as in %s", tags[0].Name), "say which with --skill NAME")
		}
		return cmp.Or(prefix, "v"), nil
	}
	if prefix != "" {
		return "", fault.Hint(fault.Usage.New("each tag that starts with %s releases every skill", prefix), "leave out --skill")
	}
	if i := slices.IndexFunc(tags, func(t index.Tag) bool { return strings.EqualFold(path.Base(t.Scope), only) }); i >= 0 {
		return stemOf(tags[i], ""), nil
	}
	if i := slices.IndexFunc(tags, func(t index.Tag) bool { return t.Scope != "" }); i >= 0 {
		return only + stemOf(tags[i], "")[len(tags[i].Scope):], nil
	}
	return only + "-v", nil
}

// step returns the release after latest, which is zero if there is none, or false if word is no bump.
func step(latest version.Version, word string) (version.Version, bool) {
	if latest.IsZero() {
		latest, word = version.MustParse("0.0.0"), cmp.Or(word, "minor")
	}
	major, minor, patch := latest.Major(), latest.Minor(), latest.Patch()
	switch word {
	case "major":
		major, minor, patch = major+1, 0, 0
	case "minor":
		minor, patch = minor+1, 0
	case "patch", "":
		patch++
	default:
		return version.Version{}, false
	}
	next, err := version.Parse(fmt.Sprintf("%d.%d.%d", major, minor, patch))
	return next, err == nil
}
