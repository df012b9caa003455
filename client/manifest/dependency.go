package manifest

import (
	"fmt"

	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Dependency is one skill that the project asks for. In the file it is a
// table, or just the range.
type Dependency struct {
	Version string `toml:"version"` // a range; empty for any
	As      string `toml:"as"`      // the name to install it under

	spelling string // of its key in the file
}

// UnmarshalText reads the short form.
func (d *Dependency) UnmarshalText(text []byte) error {
	d.Version = string(text)
	_, err := d.Range()
	return err
}

// Range returns the versions that the dependency allows.
func (d Dependency) Range() (version.Range, error) { return version.ParseRange(d.Version) }

func (d Dependency) check() error {
	if d.As != "" {
		if normal, err := skill.NormalizeName(d.As); err != nil {
			return fmt.Errorf("as: %w", err)
		} else if normal != d.As {
			return fmt.Errorf("as: %q is no skill name; write %q", d.As, normal)
		}
	}
	_, err := d.Range()
	return err
}

func (d Dependency) item(name string) tomlfile.Item {
	var f tomlfile.Fields
	f.Text("version", d.Version)
	f.Text("as", d.As)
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
