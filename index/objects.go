// Package index turns a git repository, or a local folder, into skills and
// releases: it reads tags, discovers skills, and lists the files to pack.
//
// Start from [OpenGit], [OpenFolder] or, over any other [Objects], [NewRepo].
// A [Tree] is the repository at one commit; [Git.Walk] visits every tag.
//
// A Repo and its trees are for one goroutine. What they return is shared
// between commits and must not be changed; any goroutine may call [Skill.Doc]
// or open a file.
package index

import (
	"bytes"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// Limits on a repository, beside those that package artifact sets on a skill.
const (
	MaxSkills = 20_000 // at one commit
	MaxDepth  = 64     // folders within folders

	maxTreeBytes = 16 << 20
)

// An ID names a tree or a blob. For git it is the object id in hex.
type ID string

// A Kind says what an entry of a tree is.
type Kind uint8

// The kinds of entry.
const (
	KindFile Kind = iota
	KindExecutable
	KindTree
	KindSymlink // its blob is the target
	KindSubmodule
	KindOther // a socket, device or the like
)

func (k Kind) isFile() bool { return k == KindFile || k == KindExecutable }

// An Entry is one name in a tree.
type Entry struct {
	Name string
	Kind Kind
	ID   ID
}

// CompareEntries orders entries as the packer wants them, by name.
func CompareEntries(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

// Objects is all that the packer reads. An error of kind fault.Invalid or
// fault.TooLarge condemns the object; any other stops the work at hand, so a
// missing object is never taken for a missing file.
type Objects interface {
	// Tree lists a tree, in any order, in a slice that the caller may keep but not change.
	Tree(id ID) ([]Entry, error)
	// Size returns the length of a blob.
	Size(id ID) (int64, error)
	// Open reads a blob, for which Size gave size. It is called from any goroutine.
	Open(id ID, size int64) (io.ReadCloser, error)
}

// ParseTree reads the content of a git tree object.
func ParseTree(data []byte) ([]Entry, error) {
	const idBytes = 20
	entries := make([]Entry, 0, len(data)/40)
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, ok := bytes.Cut(head, []byte{' '})
		mode, err := strconv.ParseUint(string(octal), 8, 32)
		if !ok || err != nil || len(rest) < idBytes {
			return nil, fault.Invalid.New("malformed git tree")
		}
		// One allocation holds both the name and the id.
		var buffer [128]byte
		both := string(hex.AppendEncode(append(buffer[:0], name...), rest[:idBytes]))
		entries = append(entries, Entry{both[:len(name)], kindOf(mode), ID(both[len(name):])})
		data = rest[idBytes:]
	}
	return entries, nil
}

func kindOf(mode uint64) Kind {
	switch mode &^ 0o7777 {
	case 0o040000:
		return KindTree
	case 0o120000:
		return KindSymlink
	case 0o160000:
		return KindSubmodule
	case 0o100000:
		if mode&0o100 != 0 {
			return KindExecutable
		}
		return KindFile
	}
	return KindOther
}

// A listing is a checked tree, sorted by name.
type listing []Entry

func newListing(entries []Entry) (listing, error) {
	if !slices.IsSortedFunc(entries, CompareEntries) {
		entries = slices.SortedFunc(slices.Values(entries), CompareEntries)
	}
	for i, e := range entries {
		if e.Name == "" || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
			return nil, fault.Invalid.New("the folder has an entry named %.200q", e.Name)
		}
		if i > 0 && entries[i-1].Name == e.Name {
			return nil, fault.Invalid.New("the folder has two entries named %.200q", e.Name)
		}
	}
	return entries, nil
}

func (l listing) find(name string) (Entry, bool) {
	i, ok := slices.BinarySearchFunc(l, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !ok {
		return Entry{}, false
	}
	return l[i], true
}

// findFile finds a file or link in any letter case, the exact one first.
func (l listing) findFile(name string) (Entry, bool) {
	e, ok := l.find(name)
	for i := 0; !ok && i < len(l); i++ {
		e = l[i]
		ok = len(e.Name) == len(name) && strings.EqualFold(e.Name, name)
	}
	if !ok || !e.Kind.isFile() && e.Kind != KindSymlink {
		return Entry{}, false
	}
	return e, true
}
