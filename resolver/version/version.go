// Package version holds semantic versions, and ranges that mean what they
// mean to npm.
package version

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
)

// A Version is a semantic version. The zero value is "none" and sorts before
// every other. Versions are == when they are written alike; Compare also
// ignores build metadata.
type Version struct{ v semver.Version }

// Parse reads exactly MAJOR.MINOR.PATCH[-PRERELEASE][+BUILD].
func Parse(s string) (Version, error) {
	v, err := semver.StrictNewVersion(s)
	if err != nil || v.String() != s {
		return Version{}, notVersion(s)
	}
	return Version{*v}, nil
}

// ParseLoose reads a version as git tags write it: the "v" is optional and
// "1.2" means 1.2.0. A bare number is no version, nor is a date such as
// 2026.01.02 or 2026.10.
func ParseLoose(s string) (Version, error) {
	text := s
	if strings.HasPrefix(s, "v") || strings.HasPrefix(s, "V") {
		text = s[1:]
	}
	core, suffix := splitCore(text)
	if strings.Count(core, ".") == 1 && strings.Index(core, ".") < len("2026") {
		text = core + ".0" + suffix
	}
	v, err := Parse(text)
	if err != nil {
		return Version{}, notVersion(s)
	}
	return v, nil
}

// MustParse is Parse for constants; it panics on an error.
func MustParse(s string) Version {
	v, err := Parse(s)
	if err != nil {
		panic(err)
	}
	return v
}

func notVersion(s string) error {
	return fmt.Errorf("%.80q is not a version such as 1.2.3", s)
}

// splitCore cuts s before its prerelease or build part.
func splitCore(s string) (core, suffix string) {
	if i := strings.IndexAny(s, "-+"); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

const (
	snapshotTime = "20060102150405"
	snapshotHex  = 12
)

// Snapshot is the version of an untagged commit. Snapshots sort by commit
// time, below every release. It panics if commitHex is not a commit id.
func Snapshot(commitTime time.Time, commitHex string) Version {
	hex := strings.ToLower(commitHex[:min(len(commitHex), snapshotHex)])
	// Git stores any date, but only four-digit years sort as text.
	const endOf9999 = 253402300799
	t := time.Unix(min(max(commitTime.Unix(), 0), endOf9999), 0)
	return MustParse("0.0.0-" + t.UTC().Format(snapshotTime) + "-" + hex)
}

// String is "" for the zero Version.
func (v Version) String() string { return v.v.Original() }

// IsZero reports whether v is "none".
func (v Version) IsZero() bool { return v.String() == "" }

// Major is the first number.
func (v Version) Major() uint64 { return v.v.Major() }

// Minor is the second number.
func (v Version) Minor() uint64 { return v.v.Minor() }

// Patch is the third number.
func (v Version) Patch() uint64 { return v.v.Patch() }

// IsPrerelease reports whether v has a prerelease part, as snapshots do.
func (v Version) IsPrerelease() bool { return v.v.Prerelease() != "" }

// IsSnapshot reports whether v has the form that Snapshot makes.
func (v Version) IsSnapshot() bool {
	stamp, hex, _ := strings.Cut(v.v.Prerelease(), "-")
	return v.Major()|v.Minor()|v.Patch() == 0 &&
		len(stamp) == len(snapshotTime) && strings.Trim(stamp, "0123456789") == "" &&
		len(hex) == snapshotHex && strings.Trim(hex, "0123456789abcdef") == ""
}

// Compare returns -1, 0 or 1 as v is older than, equal to or newer than o.
func (v Version) Compare(o Version) int {
	if v.IsZero() || o.IsZero() {
		return strings.Compare(v.String(), o.String())
	}
	return v.v.Compare(&o.v)
}

// MarshalText writes String.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads as Parse does; empty text is the zero Version.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v = Version{}
	if len(text) > 0 {
		*v, err = Parse(string(text))
	}
	return err
}

// Order is Compare made total: versions that differ only in build metadata
// sort by their text.
func Order(a, b Version) int {
	if c := a.Compare(b); c != 0 {
		return c
	}
	return strings.Compare(a.String(), b.String())
}

// Rank orders versions from least to most wanted: prereleases and snapshots
// by Order, then releases by Order.
func Rank(a, b Version) int {
	switch {
	case a.IsPrerelease() == b.IsPrerelease() || a.IsZero() || b.IsZero():
		return Order(a, b)
	case a.IsPrerelease():
		return -1
	}
	return 1
}

// Latest is the newest release, else the newest prerelease or snapshot, else
// the zero Version.
func Latest(versions []Version) Version {
	if len(versions) == 0 {
		return Version{}
	}
	return slices.MaxFunc(versions, Rank)
}

// Caret is the range to record for someone who asked for no range and got v:
// v and what is compatible with it. A snapshot promises nothing, and gets "".
func Caret(v Version) string {
	if v.IsZero() || v.IsSnapshot() {
		return ""
	}
	text, _, _ := strings.Cut(v.String(), "+")
	return "^" + text
}
