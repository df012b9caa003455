package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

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
	Channel      string          `toml:"channel" json:"channel,omitempty"` // that gave the version
	Git          string          `toml:"git" json:"git,omitempty"`
	OCI          string          `toml:"oci" json:"oci,omitempty"`
	Path         string          `toml:"path" json:"path,omitempty"` // in the repository, or else a local folder
	Ref          string          `toml:"ref" json:"ref,omitempty"`   // Ref and TagPrefix are as the manifest asked
	TagPrefix    string          `toml:"tag-prefix" json:"tagPrefix,omitempty"`
	Tag          string          `toml:"tag" json:"tag,omitempty"` // the git or OCI tag that gave the version
	Commit       string          `toml:"commit" json:"commit,omitempty"`
	Digest       artifact.Digest `toml:"digest" json:"digest,omitempty"`   // the OCI manifest
	Content      artifact.Digest `toml:"content" json:"content,omitempty"` // the layer
	Patch        artifact.Digest `toml:"patch" json:"patch,omitempty"`     // the project's patch file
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
	switch from := e.Source(); {
	case e.Version.IsZero():
		return errors.New("it has no version")
	case from.Location == "" || len(from.Location) < len(e.Registry+e.Git+e.OCI) || from.Kind == Local && e.Registry != "":
		return errors.New("it needs exactly one source: registry, git, oci or path")
	case from.Kind == Git && (len(e.Commit) != 40 || strings.Trim(e.Commit, "0123456789abcdef") != "" || e.Path == ""):
		return errors.New("it has no valid commit and path")
	case (from.Kind == Registry || from.Kind == OCI) && !e.Digest.Valid():
		return errors.New("it has no valid digest")
	case (from.Kind == Git || from.Kind == Local) && e.Digest != "":
		return errors.New("only a registry or OCI entry has a digest")
	case e.Patch != "" && !e.Patch.Valid():
		return errors.New("it has no valid patch digest")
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
	f.Text("channel", e.Channel)
	f.Text("git", e.Git)
	f.Text("oci", e.OCI)
	f.Text("path", e.Path)
	f.Text("ref", e.Ref)
	f.Text("tag-prefix", e.TagPrefix)
	f.Text("tag", e.Tag)
	f.Text("commit", e.Commit)
	f.Text("digest", string(e.Digest))
	f.Text("content", string(e.Content))
	f.Text("patch", string(e.Patch))
	f.List("signers", e.Signers)
	f.List("dependencies", e.Dependencies)
	b = append(b, "\n[[skill]]\n"...)
	for _, field := range f {
		b = append(append(append(append(b, field.Key...), " = "...), field.Value...), '\n')
	}
	return b
}
