package manifest

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Dependency is one skill that the project asks for. In the file it is a
// table, or just the range.
type Dependency struct {
	// With none of Git, OCI and Path, the skill comes from the registry of its namespace.
	Git  string `toml:"git"`
	OCI  string `toml:"oci"`
	Path string `toml:"path"` // with Git, the skill's folder in the repository; alone, a local folder

	Version   string `toml:"version"`    // a range or a channel; empty for any
	Ref       string `toml:"ref"`        // a git branch, tag or commit, or an OCI tag or digest
	TagPrefix string `toml:"tag-prefix"` // the one scheme of git tags to follow
	As        string `toml:"as"`         // the name to install it under
	Unsigned  bool   `toml:"unsigned"`   // accept it without a publisher's signature
	Override  bool   `toml:"override"`   // let it stand in wherever a skill needs this name

	spelling string // of its key in the file
}

// UnmarshalText reads the short form.
func (d *Dependency) UnmarshalText(text []byte) error {
	d.Version = string(text)
	return d.check()
}

// FromRegistry reports whether the dependency names no source of its own.
func (d Dependency) FromRegistry() bool { return d.Git+d.OCI+d.Path == "" }

// Channel returns the registry's channel that the dependency follows, or "".
func (d Dependency) Channel() string {
	if d.FromRegistry() && version.IsChannel(d.Version) {
		return strings.ToLower(d.Version)
	}
	return ""
}

// Range returns the versions that the dependency allows: on a channel, any.
func (d Dependency) Range() version.Range {
	if d.Channel() != "" {
		return version.Range{}
	}
	r, _ := version.ParseRange(d.Version) // Parse has checked it
	return r
}

func (d *Dependency) check() error {
	isRemote := d.Git+d.OCI != ""
	switch {
	case d.OCI != "" && d.Git+d.Path != "":
		return errors.New("oci does not go with git or path")
	case d.Ref != "" && !isRemote:
		return errors.New("ref needs git or oci")
	case d.Unsigned && !isRemote:
		return errors.New("unsigned needs git or oci: a registry's skills are always signed, and local ones never")
	case d.TagPrefix != "" && d.Git == "":
		return errors.New("tag-prefix needs git")
	case d.Version != "" && d.Path != "" && !isRemote:
		return errors.New("a local folder has no version")
	}
	if d.Path != "" {
		d.Path = path.Clean(strings.ReplaceAll(d.Path, `\`, "/"))
	}
	if d.Git != "" {
		remote, err := gitremote.Parse(d.Git)
		if err != nil {
			return err
		}
		if remote.HasCredentials() {
			return errors.New("its git URL holds credentials; leave them to git's credential helper")
		}
		d.Git = remote.String()
	}
	if d.As != "" {
		if normal, err := skill.NormalizeName(d.As); err != nil {
			return fmt.Errorf("as: %w", err)
		} else if normal != d.As {
			return fmt.Errorf("as: %q is no skill name; write %q", d.As, normal)
		}
	}
	if d.Channel() == "latest" {
		return errors.New(`latest is no channel; "" allows any version`)
	} else if d.Channel() != "" {
		return nil
	}
	_, err := version.ParseRange(d.Version)
	return err
}

func (d Dependency) item(name string) tomlfile.Item {
	var f tomlfile.Fields
	f.Text("git", d.Git)
	f.Text("oci", d.OCI)
	f.Text("path", d.Path)
	f.Text("version", d.Version)
	f.Text("ref", d.Ref)
	f.Text("tag-prefix", d.TagPrefix)
	f.Text("as", d.As)
	f.Flag("unsigned", d.Unsigned)
	f.Flag("override", d.Override)
	item := tomlfile.Item{Key: []string{"dependencies", name}, Fields: f, Value: tomlfile.Quote(d.Version)}
	if len(f) == 0 {
		item.Fields = []tomlfile.Field{{Key: "version", Value: `""`}} // a table with no keys may vanish
	}
	if d.spelling != "" {
		item.Key[1] = d.spelling
	}
	if len(f) > 1 || len(f) == 1 && d.Version == "" {
		item.Value = tomlfile.Inline(f)
	}
	return item
}
