package version

import (
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// A Range is a set of versions in npm's syntax and meaning. The one departure
// is the empty range, which is also the zero value: it stands for "no range"
// and allows prereleases and snapshots too.
type Range struct{ p *parsedRange }

type parsedRange struct {
	text      string
	intervals []interval // alternatives; none means no range
}

// An interval is what a run of comparators allows. A zero bound is no bound.
type interval struct {
	low, high         Version
	lowOpen, highOpen bool
	// named lists the prereleases that the comparators mention. Only
	// prereleases of the same three numbers are allowed.
	named []Version
}

const (
	maxRangeLen = 1024
	maxMemo     = 4096
)

// memo spares parsing again the few ranges that thousands of dependencies share.
var memo struct {
	sync.RWMutex
	ranges map[string]Range
}

// ParseRange reads a range such as "^1.2", ">=1.0.0 <3" or "1.x || 2.1.0".
func ParseRange(s string) (Range, error) {
	if s == "" {
		return Range{}, nil
	}
	if len(s) > maxRangeLen {
		return Range{}, fmt.Errorf("version range %.40q… is longer than %d bytes", s, maxRangeLen)
	}
	memo.RLock()
	r, ok := memo.ranges[s]
	memo.RUnlock()
	if ok {
		return r, nil
	}
	s = strings.Clone(s) // the memo must not hold on to a file that s is cut from
	intervals, err := parseIntervals(s)
	if err != nil {
		return Range{}, fmt.Errorf("%q is not a version range: %w", s, err)
	}
	r = Range{&parsedRange{s, intervals}}
	memo.Lock()
	defer memo.Unlock()
	if memo.ranges == nil || len(memo.ranges) >= maxMemo {
		memo.ranges = map[string]Range{}
	}
	memo.ranges[s] = r
	return r, nil
}

// MustParseRange is ParseRange for constants; it panics on an error.
func MustParseRange(s string) Range {
	r, err := ParseRange(s)
	if err != nil {
		panic(err)
	}
	return r
}

// String is the range as it was typed. Compare ranges by it, not with ==.
func (r Range) String() string {
	if r.p == nil {
		return ""
	}
	return r.p.text
}

// IsZero reports whether r is "no range".
func (r Range) IsZero() bool { return r.p == nil || len(r.p.intervals) == 0 }

// Allows reports whether v is in the range. No range allows the zero Version.
func (r Range) Allows(v Version) bool {
	if v.IsZero() {
		return false
	}
	if r.IsZero() {
		return true
	}
	for i := range r.p.intervals {
		if r.p.intervals[i].allows(&v) {
			return true
		}
	}
	return false
}

func (in *interval) allows(v *Version) bool {
	if !in.low.IsZero() {
		if c := v.v.Compare(&in.low.v); c < 0 || c == 0 && in.lowOpen {
			return false
		}
	}
	if !in.high.IsZero() {
		if c := v.v.Compare(&in.high.v); c > 0 || c == 0 && in.highOpen {
			return false
		}
	}
	if !v.IsPrerelease() {
		return true
	}
	for _, n := range in.named {
		if n.Major() == v.Major() && n.Minor() == v.Minor() && n.Patch() == v.Patch() {
			return true
		}
	}
	return false
}

// Bounds returns two versions that everything allowed lies between or on, so
// that a sorted list can be searched. A zero Version is no bound.
func (r Range) Bounds() (low, high Version) {
	if r.IsZero() {
		return low, high
	}
	low, high = r.p.intervals[0].low, r.p.intervals[0].high
	for _, in := range r.p.intervals[1:] {
		if in.low.Compare(low) < 0 {
			low = in.low
		}
		if !high.IsZero() && (in.high.IsZero() || in.high.Compare(high) > 0) {
			high = in.high
		}
	}
	return low, high
}

// Exact returns the version, without build metadata, of a range that pins one.
func (r Range) Exact() (Version, bool) {
	if low, high := r.Bounds(); low == high && r.Allows(low) {
		return low, true
	}
	return Version{}, false
}

// MarshalText writes String.
func (r Range) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads as ParseRange does.
func (r *Range) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRange(string(text))
	return err
}

// IsChannel reports whether s is a word such as "stable" or "lts-2", rather
// than a range or a mistyped one ("x", "v2", "v1.2.3.4").
func IsChannel(s string) bool {
	for i, c := range s {
		if !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c) && !strings.ContainsRune("-_.", c)) {
			return false
		}
	}
	first, _, _ := strings.Cut(strings.TrimLeft(strings.ToLower(s), "v"), ".")
	return first != "" && first != "x" && (first[0] < '0' || first[0] > '9')
}
