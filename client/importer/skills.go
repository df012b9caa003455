package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// parseSkills reads the project and global locks of the skills CLI, and gh's.
func parseSkills(file, _ source) (*Result, error) {
	var lock struct {
		Version int
		Skills  map[string]struct {
			Source, SourceType, SourceURL, SkillPath string
			Ref, PinnedRef                           string
			ComputedHash, SkillFolderHash            string
		}
	}
	if err := file.decode(json.Unmarshal, &lock); err != nil {
		return nil, err
	}
	if lock.Version < 1 || lock.Version > 3 {
		return nil, file.errVersion(lock.Version, 3)
	}
	r := &Result{}
	for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
		e := lock.Skills[name]
		w := Want{Label: name, Names: []string{name}, Hash: cmp.Or(e.ComputedHash, e.SkillFolderHash)}
		switch from := cmp.Or(e.SourceURL, e.Source); {
		case from == "":
			r.skip(name, "it has no source")
		case e.SourceType == "local":
			w.Local, w.Hash = folder(from), ""
			r.Wants = append(r.Wants, w)
		case e.SourceType == "git" && !isURL(from):
			r.skip(name, "its source %q names no host", from)
		case e.SourceType == "github" || e.SourceType == "gitlab" || e.SourceType == "git":
			w.Git, w.Path, w.Ref = gitURL(from, e.SourceType+".com"), folder(e.SkillPath), cmp.Or(e.PinnedRef, e.Ref)
			r.Wants = append(r.Wants, w)
		default:
			r.skip(name, "its source is of the type %q, not git or a folder", e.SourceType)
		}
	}
	return r, nil
}

// SkillsFolder returns the folder in which the skills CLI installs a skill of this name.
func SkillsFolder(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '_'
	})
	return cmp.Or(strings.Trim(strings.Join(words, "-"), ".-"), "unnamed-skill")
}

// Dropped reports whether the skills CLI leaves this file out of an installed skill.
func Dropped(file string) bool {
	return path.Base(file) == "metadata.json" || below(file, "__pycache__") || below(file, "__pypackages__")
}

func below(file, dir string) bool { return strings.Contains("/"+file, "/"+dir+"/") }

// HashMatches reports whether files are those of which the skills CLI took
// hash, a SHA-256 over their paths and contents in the order of JavaScript's
// localeCompare. For a skill at the root, older releases hashed only SKILL.md.
func HashMatches(hash string, files []artifact.File, atRoot bool) (bool, error) {
	order := collate.New(language.English)
	files = slices.SortedFunc(slices.Values(files), func(a, b artifact.File) int { return order.CompareString(a.Path, b.Path) })
	all, doc := sha256.New(), sha256.New()
	for _, f := range files {
		if below(f.Path, "node_modules") {
			continue
		}
		content, err := f.Read()
		if err != nil {
			return false, err
		}
		all.Write([]byte(f.Path))
		all.Write(content)
		if f.Path == artifact.DocName {
			doc.Write([]byte(f.Path))
			doc.Write(content)
		}
	}
	return hash == hex.EncodeToString(all.Sum(nil)) || atRoot && hash == hex.EncodeToString(doc.Sum(nil)), nil
}
