package client

import (
	"bytes"
	"fmt"
	"io"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// files streams a skill's files as they are to be installed. As with
// artifact.ReadLayer, they count only if it returns nil.
func (j *job) files(a *admitted, visit func(artifact.File, io.Reader) error) error {
	return artifact.ReadLayer(a.copy.OpenLayer(), a.Layer.Digest, a.Config.Name, func(f artifact.File, content io.Reader) error {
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
		return visit(f, bytes.NewReader(doc))
	})
}

// listing returns what a skill's folder should hold.
func (j *job) listing(a *admitted) (installer.Listing, error) {
	var l installer.Listing
	err := j.files(a, func(f artifact.File, content io.Reader) error { return l.Add(f, content) })
	return l, err
}
