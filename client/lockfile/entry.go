package lockfile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// An Entry pins one skill.
type Entry struct {
	Name         string          `toml:"name" json:"name"`
	Version      version.Version `toml:"version" json:"version"`
	As           string          `toml:"as" json:"as,omitempty"`
	Registry     string          `toml:"registry" json:"registry,omitempty"`
	Commit       string          `toml:"commit" json:"commit,omitempty"`
	Digest       artifact.Digest `toml:"digest" json:"digest,omitempty"`   // the OCI manifest
	Content      artifact.Digest `toml:"content" json:"content,omitempty"` // the layer
	Signers      []string        `toml:"signers" json:"signers,omitempty"`
	Dependencies []string        `toml:"dependencies" json:"dependencies,omitempty"`
}

// String returns name@version.
func (e *Entry) String() string { return e.Name + "@" + e.Version.String() }

// BareName returns the skill's name without its namespace.
func (e *Entry) BareName() string {
	_, name := skill.Split(e.Name)
	return name
}

// Folder returns the name that the skill is installed under.
func (e *Entry) Folder() string { return cmp.Or(e.As, e.BareName()) }

// SameSource reports whether both entries come from one place.
func (e *Entry) SameSource(o *Entry) bool { return e.Registry == o.Registry }

// SameArtifact reports whether both entries pin the same published thing.
func (e *Entry) SameArtifact(o *Entry) bool {
	return e.Name == o.Name && e.Version.String() == o.Version.String() && e.SameSource(o) && e.Digest == o.Digest
}

// check also keeps a hostile lockfile's names and digests out of file paths.
func (e *Entry) check() error {
	if name, err := skill.ParseName(e.Name); err != nil {
		return err
	} else if name != e.Name {
		return fmt.Errorf("the name should read %q", name)
	}
	if e.As != "" {
		if name, err := skill.NormalizeName(e.As); err != nil || name != e.As {
			return fmt.Errorf("as: %q is no skill name", e.As)
		}
	}
	switch {
	case e.Version.IsZero():
		return errors.New("it has no version")
	case e.Registry == "":
		return errors.New("it has no source")
	case !e.Digest.Valid():
		return errors.New("it has no valid digest")
	case !e.Content.Valid():
		return errors.New("it has no valid content digest")
	}
	return nil
}

// Append appends the entry as the lockfile holds it.
func (e *Entry) Append(b []byte) []byte {
	var f tomlfile.Fields
	f.Text("name", e.Name)
	f.Text("version", e.Version.String())
	f.Text("as", e.As)
	f.Text("registry", e.Registry)
	f.Text("commit", e.Commit)
	f.Text("digest", string(e.Digest))
	f.Text("content", string(e.Content))
	f.List("signers", e.Signers)
	f.List("dependencies", e.Dependencies)
	b = append(b, "\n[[skill]]\n"...)
	for _, field := range f {
		b = append(append(append(append(b, field.Key...), " = "...), field.Value...), '\n')
	}
	return b
}
