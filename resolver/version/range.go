package version

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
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

// Allows reports whether v is in the range. The zero Version never is.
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
	if in.tooOld(v) || in.tooNew(v) {
		return false
	}
	return !v.IsPrerelease() ||
		slices.ContainsFunc(in.named, func(n Version) bool { return compareNumbers(v, &n) == 0 })
}

func (in *interval) tooOld(v *Version) bool {
	c := v.Compare(in.low)
	return c < 0 || c == 0 && in.lowOpen
}

func (in *interval) tooNew(v *Version) bool {
	c := v.Compare(in.high)
	return !in.high.IsZero() && (c > 0 || c == 0 && in.highOpen)
}

func compareNumbers(a, b *Version) int {
	return cmp.Or(cmp.Compare(a.Major(), b.Major()), cmp.Compare(a.Minor(), b.Minor()), cmp.Compare(a.Patch(), b.Patch()))
}

// Spans yields the runs ranked[from:to] that r allows, which may overlap, in
// logarithmic time. The list must be sorted by Rank.
func (r Range) Spans(ranked []Version) iter.Seq2[int, int] {
	search := func(from, to int, found func(*Version) bool) int {
		return from + sort.Search(to-from, func(i int) bool { return found(&ranked[from+i]) })
	}
	return func(yield func(from, to int) bool) {
		if r.IsZero() {
			yield(0, len(ranked))
			return
		}
		releases := search(0, len(ranked), func(v *Version) bool { return !v.IsPrerelease() })
		for _, in := range r.p.intervals {
			clip := func(from, to int) bool {
				from = search(from, to, func(v *Version) bool { return !in.tooOld(v) })
				to = search(from, to, in.tooNew)
				return from == to || yield(from, to)
			}
			if !clip(releases, len(ranked)) {
				return
			}
			for _, n := range in.named {
				from := search(0, releases, func(v *Version) bool { return compareNumbers(v, &n) >= 0 })
				to := search(from, releases, func(v *Version) bool { return compareNumbers(v, &n) > 0 })
				if !clip(from, to) {
					return
				}
			}
		}
	}
}

// Exact returns the version, without build metadata, of a range that pins one.
func (r Range) Exact() (Version, bool) {
	if r.IsZero() {
		return Version{}, false
	}
	v := r.p.intervals[0].low
	for _, in := range r.p.intervals {
		if in.low != v || in.high != v {
			return Version{}, false
		}
	}
	if !r.Allows(v) {
		return Version{}, false
	}
	return v, true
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
