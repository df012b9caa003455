// Package bump compares two releases of a skill and names the smallest version
// step that tells their users the truth.
package bump

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// A Level is the size of a change, or of a step between versions.
type Level int

// The levels, smallest first.
const (
	Patch Level = iota
	Minor
	Major
)

func (l Level) String() string { return [...]string{"patch", "minor", "major"}[l] }

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// A Release is one side of a comparison.
type Release struct {
	Version      version.Version // zero if it has none yet
	Files        artifact.Stream
	Dependencies map[string]string // ranges by name
}

// A Reason is one change, at the level that it has from 1.0.0 on.
type Reason struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
}

func (r Reason) String() string {
	return [...]string{"fix", "feature", "breaking"}[r.Level] + ": " + r.Text
}

// A Verdict is the smallest honest step from a release.
type Verdict struct {
	From     version.Version `json:"from"`
	Smallest Level           `json:"smallest"`
	Reasons  []Reason        `json:"reasons"`            // the weightiest first
	TooSmall bool            `json:"tooSmall,omitempty"` // the later release's version is a smaller step
}

// Step returns the first of the three numbers in which two versions differ.
func Step(from, to version.Version) Level {
	switch {
	case from.Major() != to.Major():
		return Major
	case from.Minor() != to.Minor():
		return Minor
	}
	return Patch
}

// Understates reports whether next is too small a step. A prerelease promises nothing about what follows it.
func (v Verdict) Understates(next version.Version) bool {
	return !v.From.IsZero() && !next.IsZero() && !v.From.IsPrerelease() && next.Compare(v.From) > 0 && Step(v.From, next) < v.Smallest
}

// stepFor reads 0.x as npm's caret does: the first number that is not zero is the breaking one.
func stepFor(change Level, from version.Version) Level {
	switch {
	case from.IsZero() || from.Major() > 0:
		return change
	case from.Minor() > 0:
		return max(change-1, Patch)
	}
	return Patch
}

func (v *Verdict) add(level Level, format string, args ...any) {
	if r := (Reason{level, fmt.Sprintf(format, args...)}); !slices.Contains(v.Reasons, r) {
		v.Reasons = append(v.Reasons, r)
	}
}

// Compare judges the change from one release to the next. It fails only if a file cannot be read.
func Compare(before, after Release) (Verdict, error) {
	v := Verdict{From: before.Version, Reasons: []Reason{}}
	a, err := read(before.Files)
	if err != nil {
		return v, err
	}
	b, err := read(after.Files)
	if err != nil {
		return v, err
	}
	v.schemas(a.schema, b.schema, a.config.Run != nil || a.schema != nil)
	v.powers(a, b)
	v.dependencies(before.Dependencies, after.Dependencies)
	slices.SortStableFunc(v.Reasons, func(a, b Reason) int { return cmp.Compare(b.Level, a.Level) })
	if len(v.Reasons) > 0 {
		v.Smallest = stepFor(v.Reasons[0].Level, v.From)
	}
	v.TooSmall = v.Understates(after.Version)
	return v, nil
}

// A contract is what a release promises, and asks for.
type contract struct {
	schema []byte // nil without the file
	config skill.Config
	can    capability.Set
}

func read(files artifact.Stream) (c contract, err error) {
	c.can, err = capability.OfStream(func(visit func(artifact.File, io.Reader) error) error {
		return files(func(f artifact.File, content io.Reader) error {
			if f.Path != "schema.json" && f.Path != skill.ConfigFile {
				return visit(f, content)
			}
			data, err := artifact.Load(content, f.Size)
			if err != nil {
				return err
			}
			if f.Path != skill.ConfigFile {
				c.schema = append([]byte{}, data...)
			} else if config, err := skill.ParseConfig(data); err == nil { // one that does not parse runs nothing
				c.config = *config
			}
			return visit(f, artifact.Hold(data))
		})
	})
	return c, err
}

func (v *Verdict) powers(a, b contract) {
	ran := a.config.Run != nil
	if ran && b.config.Run == nil {
		v.add(Major, "[run] is gone")
	} else if ran && b.config.Permissions.Approval && !a.config.Permissions.Approval {
		v.add(Major, "each run now needs a person's approval")
	}
	for _, c := range capability.Gained(a.can, b.can).Powers {
		level := Minor
		if ran && c.Kind == capability.Permission {
			level = Major // whoever let it run agreed to less
		}
		v.add(level, "gains %s", c)
	}
}

func (v *Verdict) dependencies(before, after map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		was := cmp.Or(before[name], "*")
		if now, ok := after[name]; !ok {
			v.add(Minor, "no longer needs %s", name)
		} else if now = cmp.Or(now, "*"); now != was {
			v.add(moved(was, now), "needs %s %s, not %s", name, now, was)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if _, ok := before[name]; !ok {
			v.add(Minor, "now needs %s", name)
		}
	}
}

// moved is Major if a range leaves its line. A project holds one version of a
// skill, so all else that uses the dependency has to follow.
func moved(was, now string) Level {
	a, errA := version.ParseRange(was)
	b, errB := version.ParseRange(now)
	if errA != nil || errB != nil {
		return Major
	}
	lowA, lowB := a.Floor(), b.Floor()
	if a.Allows(lowB) || b.Allows(lowA) || lowA.Compare(lowB) == 0 || Step(lowA, lowB) < stepFor(Major, lowA) {
		return Patch
	}
	return Major
}
