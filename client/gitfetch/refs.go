package gitfetch

import (
	"strings"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

const (
	idLength      = 40
	shortIDLength = 7
)

// A Target is something to fetch.
type Target struct {
	Ref    string // the full name, or "" for a bare commit
	Object string // what Ref points at: the tag object for an annotated tag, else Commit
	Commit string // in hex; short only for a bare commit
}

// Refs is what a remote offers.
type Refs struct {
	Head           Target            // the default branch; zero if there is none
	Branches, Tags map[string]Target // by short name
}

func newRefs(listing gitremote.Listing) *Refs {
	refs := &Refs{Branches: map[string]Target{}, Tags: map[string]Target{}}
	for name, id := range listing.IDs {
		target := Target{Ref: name, Object: id, Commit: id}
		if commit, ok := listing.IDs[name+gitremote.Peeled]; ok {
			target.Commit = commit
		}
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			refs.Branches[branch] = target
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok && !strings.HasSuffix(name, gitremote.Peeled) {
			refs.Tags[tag] = target
		} else if name == "HEAD" {
			refs.Head = target
		}
	}
	if listing.Head != "" && refs.Head.Commit != "" {
		refs.Head.Ref = listing.Head
	}
	return refs
}

// Find looks up a tag, a branch, HEAD or a commit id, with git's precedence.
// Whatever looks like a commit id is found; only Fetch can tell if it exists,
// and complete a short one.
func (r *Refs) Find(ref string) (Target, bool) {
	if target, ok := r.named(ref); ok && (len(ref) != idLength || !isID(ref)) {
		return target, true
	}
	if !isID(ref) {
		return Target{}, false
	}
	id := strings.ToLower(ref)
	if target, ok := r.tip(id); ok {
		id = target.Commit
	}
	return Target{Commit: id}, true
}

func (r *Refs) named(ref string) (Target, bool) {
	if ref == "HEAD" {
		return r.Head, r.Head.Commit != ""
	}
	if target, ok := r.Tags[strings.TrimPrefix(ref, "refs/tags/")]; ok {
		return target, true
	}
	target, ok := r.Branches[strings.TrimPrefix(ref, "refs/heads/")]
	return target, ok
}

// tip returns a ref that leads to the one listed commit whose id starts with prefix.
func (r *Refs) tip(prefix string) (found Target, ok bool) {
	for _, targets := range []map[string]Target{{"": r.Head}, r.Branches, r.Tags} {
		for _, target := range targets {
			if strings.HasPrefix(target.Commit, prefix) {
				if ok && target.Commit != found.Commit {
					return Target{}, false
				}
				found, ok = target, true
			}
		}
	}
	return found, ok
}

// Split cuts what follows /tree/ in a forge's URL after the longest ref that it starts with.
func (r *Refs) Split(refAndPath string) (ref, path string, ok bool) {
	for end := len(refAndPath); end > 0; end = strings.LastIndex(refAndPath[:end], "/") {
		if _, ok := r.Find(refAndPath[:end]); ok {
			return refAndPath[:end], strings.TrimPrefix(refAndPath[end:], "/"), true
		}
	}
	return "", "", false
}

func isID(s string) bool {
	return len(s) >= shortIDLength && len(s) <= idLength && strings.Trim(s, "0123456789abcdefABCDEF") == ""
}
