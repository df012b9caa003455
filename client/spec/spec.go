// Package spec reads the sources that people type after `skillpkg install`.
// It does no I/O. An error quotes the text only where that can hold no credentials.
package spec

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Kind is a sort of source.
type Kind int

// The kinds.
const (
	Registry Kind = iota
	Git
	OCI
	Local
)

// A Spec says where to get skills.
type Spec struct {
	Kind  Kind
	Name  string // Registry: the full, normal name
	Range string // a range or a channel, as typed
	Ref   string // Git: a branch, tag or commit. OCI: a tag or digest.
	Path  string // Git: a folder or SKILL.md in the repository. Local: as typed, with ~ expanded.

	// RefAndPath stands for Ref and Path in a tree or blob URL, where only the
	// remote's refs can tell where a ref with slashes ends.
	RefAndPath string

	Remote     gitremote.Remote // Git
	Repository string           // OCI: host/path
}

const forms = "write finance/summary[@RANGE], github.com/oak/kit[/PATH][@RANGE][#REF], a git URL, oci://HOST/PATH[@RANGE] or ./FOLDER"

// Parse reads a spec. Its errors are of kind fault.Usage.
func Parse(text string) (Spec, error) {
	text = strings.TrimSpace(text)
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return refuse("the source is empty, or has control characters", forms)
	}
	if right := respell(text); right != "" {
		return refuse("the source is written in another tool's shorthand", "write "+right)
	}
	first, _, _ := strings.Cut(text, "/")
	host, _, _ := strings.Cut(first, "@")
	switch {
	case isLocal(text):
		return parseLocal(text)
	case strings.EqualFold(first, "oci:"):
		return parseOCI(strings.TrimLeft(text[len(first):], "/"))
	case strings.Contains(first, ":") || first != text && (strings.Contains(host, ".") || host != first || host == "localhost"):
		return parseGit(text)
	}
	return parseRegistry(text)
}

func refuse(why, hint string) (Spec, error) {
	return Spec{}, fault.Hint(fault.Usage.New("%s", why), "%s", hint)
}

// usage makes err a usage error, and keeps its hints.
func usage(err error) (Spec, error) { return Spec{}, fault.Usage.New("%w", err) }

// respell returns our spelling of another tool's shorthand, or "".
func respell(text string) string {
	prefix, rest, _ := strings.Cut(text, ":")
	if owner, _, _ := strings.Cut(rest, "/"); strings.Contains(owner, "@") {
		rest = "OWNER/REPO" // it may hold credentials
	}
	alias := ", or git@" + prefix + ":" + rest + " for a host in ssh's configuration"
	switch {
	case strings.HasPrefix(text, "@") && !strings.Contains(text, ":"):
		return strings.TrimLeft(text, "@") + " or github.com/OWNER/REPO"
	case strings.HasPrefix(rest, "//") || rest == "":
		return ""
	case prefix == "github" || prefix == "gh":
		return "github.com/" + rest + alias
	case prefix == "gitlab":
		return "gitlab.com/" + rest + alias
	case prefix == "bitbucket":
		return "bitbucket.org/" + rest + alias
	case prefix == "git" && strings.Contains(text, "://"):
		return "the URL without git: before it"
	case (prefix == "path" || prefix == "file") && isLocal(rest):
		return rest
	case prefix == "path" || prefix == "file":
		return "./" + rest
	}
	return ""
}

func isLocal(text string) bool {
	hasDrive := len(text) > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/' && filepath.IsAbs(text))
	return hasDrive || strings.ContainsAny(text[:1], `./\~`)
}

func parseLocal(text string) (Spec, error) {
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		if rest != "" && !os.IsPathSeparator(rest[0]) {
			return refuse("only your own home folder can be written as ~", "write the folder's full path")
		}
		home, err := os.UserHomeDir()
		if err != nil {
			return refuse("cannot expand ~: "+err.Error(), "write the folder's full path")
		}
		text = home + rest
	}
	return Spec{Kind: Local, Path: text}, nil
}

func parseRegistry(text string) (Spec, error) {
	typed, wanted, hasRange := strings.Cut(text, "@")
	if strings.Contains(wanted, "/") || strings.Contains(wanted, ":") {
		return refuse("what follows @ is not a version range", forms)
	}
	if strings.Count(typed, "/") > 1 || strings.Contains(typed, "/") && (strings.Contains(text, "#") || strings.HasSuffix(typed, ".git")) {
		_, err := refuse(text+" is not a registry's NAMESPACE/NAME", "for a repository on GitHub, write github.com/"+text)
		return Spec{}, fault.Hint(err, "for a folder, write ./%s", typed)
	}
	if i := strings.IndexAny(typed, ":=^~<>"); i > 0 && !hasRange { // as pip and Docker write it
		name, err := skill.ParseName(typed[:i])
		if wanted := strings.TrimLeft(typed[i:], ":="); err == nil && checkRange(wanted) == nil {
			return refuse("a version follows @", "write "+name+"@"+wanted)
		}
	}
	name, err := skill.ParseName(typed)
	if err != nil {
		return usage(fault.Hint(err, forms))
	}
	if hasRange {
		if err := checkRange(wanted); err != nil {
			return usage(err)
		}
	}
	return Spec{Kind: Registry, Name: name, Range: wanted}, nil
}

func checkRange(wanted string) (err error) {
	if strings.TrimSpace(wanted) == "" {
		err = fault.Usage.New("nothing follows @")
	} else if !version.IsChannel(wanted) {
		_, err = version.ParseRange(wanted)
	}
	return fault.Hint(err, "after @, write a range such as ^2 or 2.1.0, or a channel such as stable")
}

var ociReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:[A-Za-z0-9.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?)((?:/[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*)+)/?(?::(\w[\w.-]{0,127}))?(@[^/@]*)?$`)
})

func parseOCI(text string) (Spec, error) {
	const form = "write oci://ghcr.io/acme/skills/pdf, in lower case, then any @RANGE, :TAG or @sha256:DIGEST; credentials come from `docker login`"
	match := ociReference().FindStringSubmatch(text)
	if match == nil {
		return refuse("the OCI reference is malformed", form)
	}
	s := Spec{Kind: OCI, Repository: strings.ToLower(match[1]) + match[2], Ref: match[3]}
	wanted, ok := strings.CutPrefix(match[4], "@")
	switch digest, isDigest := strings.CutPrefix(wanted, "sha256:"); {
	case !ok:
	case isDigest && (len(digest) != 64 || strings.Trim(digest, "0123456789abcdef") != ""):
		return refuse("a sha256 digest has 64 hex digits", form)
	case isDigest:
		s.Ref = wanted
	case s.Ref != "":
		return refuse(s.Repository+" has both a tag and a range", form)
	default:
		if err := checkRange(wanted); err != nil {
			return usage(err)
		}
		s.Range = wanted
	}
	return s, nil
}
