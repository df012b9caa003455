package manifest

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
)

// A Patch names the file that holds the project's edits to one skill.
type Patch struct {
	File string // slash-separated, below the project

	spelling string // of its key in the manifest
}

// UnmarshalText reads the file's path. A cloned manifest must not get any
// other file overwritten by naming it.
func (p *Patch) UnmarshalText(text []byte) error {
	p.File = path.Clean(strings.ReplaceAll(string(text), `\`, "/"))
	if !fs.ValidPath(p.File) || artifact.CheckPath(p.File) != nil || !strings.EqualFold(path.Ext(p.File), ".patch") {
		return fmt.Errorf("%q is no .patch file inside the project", text)
	}
	return nil
}

// checkPatches also keys the patches by their skills' proper names.
func (m *Manifest) checkPatches() error {
	typed, users := m.Patches, map[string]string{}
	m.Patches = make(map[string]Patch, len(typed))
	for _, spelling := range slices.Sorted(maps.Keys(typed)) {
		p := Patch{spelling: spelling}
		name, err := skill.ParseName(spelling)
		if err == nil {
			err = p.UnmarshalText([]byte(typed[spelling].File))
		}
		if other, ok := m.Patches[name]; ok {
			err = fmt.Errorf("it is the same skill as %q", other.spelling)
		} else if other, ok := users[artifact.Fold(p.File)]; ok {
			err = fmt.Errorf("it is the same file as that of %q", other)
		}
		if err != nil {
			return fmt.Errorf("patch of %q: %w", spelling, err)
		}
		m.Patches[name], users[artifact.Fold(p.File)] = p, spelling
	}
	return nil
}

func (m *Manifest) patchItems() []tomlfile.Item {
	if len(m.Patches) == 0 {
		return nil
	}
	var f tomlfile.Fields
	for _, name := range slices.Sorted(maps.Keys(m.Patches)) {
		p := m.Patches[name]
		if p.spelling != "" {
			name = p.spelling
		}
		f.Text(name, p.File)
	}
	return []tomlfile.Item{{Key: []string{"patches"}, Fields: f}}
}
