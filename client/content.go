package client

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// files streams a skill's files as they are to be installed. As with
// artifact.ReadLayer, they count only if it returns nil.
func (j *job) files(a *admitted, visit func(artifact.File, io.Reader) error) error {
	return j.screenedFiles(a, func(f artifact.File, content io.Reader) error {
		if a.entry.As == "" || f.Path != artifact.DocName {
			return visit(f, content)
		}
		doc, err := io.ReadAll(content)
		if err == nil {
			doc, err = skill.Rename(doc, a.entry.As)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", a.entry, err)
		}
		f.Size = int64(len(doc))
		return visit(f, artifact.Hold(doc))
	})
}

// listing returns what a skill's folder should hold.
func (j *job) listing(a *admitted) (installer.Listing, error) {
	var l installer.Listing
	err := j.files(a, func(f artifact.File, content io.Reader) error { return l.Add(f, content) })
	return l, err
}

// warnOfBrokenLinks speaks up when a skill links to ../folder/ and its sibling is installed under another name.
func (j *job) warnOfBrokenLinks(a *admitted, lock *lockfile.Lock) {
	if len(a.entry.Dependencies) == 0 {
		return
	}
	var mentions []skill.Sibling
	_ = j.files(a, func(f artifact.File, content io.Reader) error { // place reports a bad layer
		if f.Path == artifact.DocName {
			data, _ := io.ReadAll(content)
			if doc, err := skill.Parse(data, a.Config.Name); err == nil {
				mentions = doc.Siblings
			}
		}
		return nil
	})
	// Only a dependency that no link reaches can be what a broken link means.
	var unreached []*lockfile.Entry
	for _, name := range a.entry.Dependencies {
		e := lock.Get(name)
		if !slices.ContainsFunc(mentions, func(m skill.Sibling) bool { return m.Name == e.Folder() }) {
			unreached = append(unreached, e)
		}
	}
	for _, m := range mentions {
		if !m.Link || len(unreached) == 0 || slices.ContainsFunc(lock.Entries, func(e *lockfile.Entry) bool { return e.Folder() == m.Name }) {
			continue
		}
		meant := unreached[max(0, slices.IndexFunc(unreached, func(e *lockfile.Entry) bool { return strings.Contains(e.BareName(), m.Name) }))]
		j.warn(fault.Hint(fmt.Errorf("%s links to ../%s/, but nothing is installed under that name", a.entry.Name, m.Name),
			"if it means %s: skillpkg install %[1]s --as %s", meant.Name, m.Name))
	}
}
