package index

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/resolver/version"
)

const maxTagBytes = 512

// A Tag is a git tag that has the form of a release. A snapshot is a Tag with
// only a Version, and the zero Tag stands for no version at all.
type Tag struct {
	Name    string // without refs/tags/
	Version version.Version
	Scope   string // NAME in NAME-v1.2.3; empty for a plain tag
}

// ParseTag reads a tag's name: v1.2.3, 1.2.3 or v1.2, alone or as NAME-v1.2.3,
// NAME--v1.2.3, NAME/v1.2.3 or NAME@1.2.3. With a prefix, the only form is that
// prefix and a version, and it covers every skill.
func ParseTag(name, prefix string) (Tag, bool) {
	rest, ok := strings.CutPrefix(name, prefix)
	if !ok || len(name) > maxTagBytes {
		return Tag{}, false
	}
	if v, err := version.ParseLoose(rest); err == nil {
		return Tag{Name: name, Version: v}, true
	}
	for i := 1; prefix == "" && i < len(name)-1; i++ {
		if name[i] != '@' && (name[i] != '-' && name[i] != '/' || name[i+1] != 'v' && name[i+1] != 'V') {
			continue
		}
		v, err := version.ParseLoose(name[i+1:])
		if scope := strings.TrimRight(name[:i], "-"); err == nil && scope != "" {
			return Tag{name, v, scope}, true
		}
	}
	return Tag{}, false
}

// CompareTags orders tags by version, and within one version puts first the
// tag that wins: a plain one before a scoped one, and v1.2.0 before v1.2.
func CompareTags(a, b Tag) int {
	lateness := func(t Tag) int {
		n := 2 * min(1, len(t.Scope))
		if !strings.HasSuffix(t.Name, t.Version.String()) {
			n++
		}
		return n
	}
	if c := a.Version.Compare(b.Version); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(lateness(a), lateness(b)), strings.Compare(a.Name, b.Name))
}

// MayCover reports, from the tag's name alone, whether it releases the skill
// with this bare name and path, should its commit hold one. Either may be "" if
// unknown. A plugin's name is only in the repository's files: pass
// [Tree.Plugins] of any commit at hand to find the tags that use it.
func (t Tag) MayCover(name, path string, plugins ...string) bool {
	return t.scope().covers(name, path, plugins)
}

// CoversAll reports whether the tag releases every skill of its commit.
func (t Tag) CoversAll() bool { return t.scope().all }

// A scope is a tag's Scope, prepared for matching.
type scope struct {
	all        bool
	name, path string
}

func (t Tag) scope() scope {
	s := scope{path: strings.ToLower(t.Scope)}
	switch {
	case s.path == "" || s.path == "skill" || s.path == "skills":
		s.all = true
	case s.path[0] == '@': // an npm package, @owner/name
		s.name = normal(path.Base(s.path))
	case !strings.Contains(s.path, "/"):
		s.name = normal(s.path)
	}
	return s
}

func (s scope) covers(name, path string, plugins []string) bool {
	switch {
	case s.all:
		return true
	case s.name == "":
		return strings.Contains("/"+strings.ToLower(path)+"/", "/"+s.path+"/")
	case s.name == name || slices.Contains(plugins, s.name):
		return true
	}
	for folder := range strings.SplitSeq(path, "/") {
		if folder != "" && folder != "." && normal(folder) == s.name {
			return true
		}
	}
	return false
}

// Covers reports whether a tag on this tree releases the skill with this bare
// name and path. It reads plugin files only if the tag's name leaves it open.
func (t *Tree) Covers(tag Tag, name, path string) (bool, error) {
	return t.covers(tag.scope(), name, path)
}

func (t *Tree) covers(s scope, name, path string) (bool, error) {
	if s.covers(name, path, nil) {
		return true, nil
	}
	plugins, err := t.Plugins(path)
	return slices.Contains(plugins, s.name), err
}
