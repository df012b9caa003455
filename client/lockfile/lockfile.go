// Package lockfile reads and writes skillpkg.lock, which pins every skill of
// a project to its bytes. Entries are sorted and self-contained, and there are
// no times or tool versions, so that the file merges well and rarely changes.
package lockfile

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// FileName is the lockfile's name in a project.
const FileName = "skillpkg.lock"

const format = 1

// A file cut between two entries is still TOML, so the first line promises the last.
const (
	firstLine = "# Written by skillpkg. Commit this file; do not edit it."
	lastLine  = "# End of skillpkg.lock."
)

// A Lock is the content of a lockfile.
type Lock struct {
	// Entries is sorted by name. Only a Conflicted lock has a name twice.
	Entries []*Entry
	// Conflicted says that the file had git's conflict markers. Entries then
	// holds both sides, the newer version of a skill first.
	Conflicted bool
}

// New returns the lock that holds entries.
func New(entries []*Entry) *Lock {
	return &Lock{Entries: slices.SortedStableFunc(slices.Values(entries), func(a, b *Entry) int {
		if a.Name != b.Name {
			return strings.Compare(a.Name, b.Name)
		}
		return b.Version.Compare(a.Version)
	})}
}

// All returns the entries for a name.
func (l *Lock) All(name string) []*Entry {
	start, _ := slices.BinarySearchFunc(l.Entries, name, func(e *Entry, name string) int { return strings.Compare(e.Name, name) })
	end := start
	for end < len(l.Entries) && l.Entries[end].Name == name {
		end++
	}
	return l.Entries[start:end]
}

// Get returns the entry for a name, or nil.
func (l *Lock) Get(name string) *Entry {
	if all := l.All(name); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Encode returns the file.
func (l *Lock) Encode() []byte {
	b := fmt.Appendf(make([]byte, 0, 512*len(l.Entries)), "%s\nversion = %d\n", firstLine, format)
	for _, e := range l.Entries {
		b = e.Append(b)
	}
	return append(b, "\n"+lastLine+"\n"...)
}

// Parse reads a lockfile. One that is cut short or of a newer format is an
// error: read as empty, it would quietly unpin everything.
func Parse(data []byte) (*Lock, error) {
	source, err := text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	if strings.HasPrefix(source, "<<<<<<<") || strings.Contains(source, "\n<<<<<<<") {
		return parseConflict(source)
	}
	entries, err := parseEntries(source)
	if err != nil {
		return nil, err
	}
	l := New(entries)
	for i := 1; i < len(l.Entries); i++ {
		// Two branches that add one skill can merge without a marker.
		if l.Entries[i-1].Name == l.Entries[i].Name {
			return merge(entries)
		}
	}
	return l, nil
}

func parseEntries(source string) ([]*Entry, error) {
	var file struct {
		Version int      `toml:"version"`
		Skills  []*Entry `toml:"skill"`
	}
	err := tomlfile.Decode(FileName, []byte(source), &file)
	if err != nil {
		// Keys that we do not know are to be expected of a newer format.
		var header struct{ Version int }
		if toml.Unmarshal([]byte(source), &header) == nil {
			file.Version = header.Version
		}
	}
	switch {
	case file.Version > format:
		return nil, fault.Hint(fmt.Errorf("%s has format version %d, newer than this skillpkg reads (%d)", FileName, file.Version, format), "upgrade skillpkg")
	case strings.HasPrefix(source, firstLine) && !strings.Contains(source, lastLine):
		err = fmt.Errorf("%s is cut short: its last line is missing", FileName)
	case err == nil && file.Version != format:
		err = fmt.Errorf("%s is empty or cut short: it has no version", FileName)
	}
	for _, e := range file.Skills {
		if err != nil {
			break
		}
		if err = e.check(); err != nil {
			err = fmt.Errorf("%s: skill %q: %w", FileName, e.Name, err)
		}
	}
	if err != nil {
		return nil, fault.Hint(err, "restore it with `git checkout -- %s`, or delete it to resolve everything again", FileName)
	}
	return file.Skills, nil
}

func parseConflict(source string) (*Lock, error) {
	var ours, theirs strings.Builder
	inOurs, inTheirs := true, true
	for line := range strings.Lines(source) {
		switch line[:min(len(line), 7)] {
		case "<<<<<<<":
			inOurs, inTheirs = true, false
		case "|||||||":
			inOurs, inTheirs = false, false
		case "=======":
			inOurs, inTheirs = false, true
		case ">>>>>>>":
			inOurs, inTheirs = true, true
		default:
			if inOurs {
				ours.WriteString(line)
			}
			if inTheirs {
				theirs.WriteString(line)
			}
		}
	}
	var entries []*Entry
	for _, side := range []string{ours.String(), theirs.String()} {
		more, err := parseEntries(side)
		if err != nil {
			return nil, fmt.Errorf("one side of a merge conflict is unreadable: %w", err)
		}
		entries = append(entries, more...)
	}
	return merge(entries)
}

func merge(entries []*Entry) (*Lock, error) {
	l := &Lock{Conflicted: true}
	for _, e := range New(entries).Entries {
		same := slices.IndexFunc(l.All(e.Name), func(o *Entry) bool { return o.Source() == e.Source() && o.Version.Compare(e.Version) == 0 })
		if same < 0 {
			l.Entries = append(l.Entries, e)
		} else if other := l.All(e.Name)[same]; e.Source().Kind != Local && (other.Digest != e.Digest || other.Content != e.Content) {
			return nil, fault.Hint(fault.Refused.New("%s: the two sides of a merge pin %s to different digests", FileName, e),
				"a published version never changes: find out which side is right, and keep that one")
		}
	}
	return l, nil
}

// Equal reports whether both locks would be written alike.
func (l *Lock) Equal(o *Lock) bool {
	return l.Conflicted == o.Conflicted && slices.EqualFunc(l.Entries, o.Entries, func(a, b *Entry) bool {
		return reflect.DeepEqual(a, b) || bytes.Equal(a.Append(nil), b.Append(nil))
	})
}

// LineOf returns the line of a lockfile that names a skill, from 1, or else 0.
func LineOf(data []byte, name string) int {
	before, _, ok := bytes.Cut(data, []byte("name = "+tomlfile.Quote(name)))
	if !ok {
		return 0
	}
	return 1 + bytes.Count(before, []byte("\n"))
}
