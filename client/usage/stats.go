package usage

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// Weeks is how far back a trend goes.
const Weeks = 8

// A Rate is how many of some cases went one way.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

func (r *Rate) add(yes *bool) {
	if yes != nil {
		if r.Of++; *yes {
			r.Count++
		}
	}
}

// Stats are the figures of one version of a skill.
type Stats struct {
	Name    string `json:"name"`
	Version string `json:"version"`

	Offered     int  `json:"offered"`
	Loads       int  `json:"loads"`
	Loaded      Rate `json:"loadedWhenOffered"` // of the offers, those followed by a load before the next
	Succeeded   Rate `json:"succeeded"`         // of the runs
	ValidOutput Rate `json:"validOutput"`
	Approved    Rate `json:"approved"`

	MedianMillis float64    `json:"medianMilliseconds"` // of a run
	Tokens       int        `json:"tokens"`             // of all loads, reads and runs
	Trend        [Weeks]int `json:"weeklyUses"`         // loads and runs; the last seven days come last

	durations []time.Duration
	onOffer   map[string]bool // by profile: offered, and not loaded since
}

// Used reports whether the version was ever loaded or run.
func (s *Stats) Used() bool { return s.Loads+s.Succeeded.Of > 0 }

// Summarize returns the figures, by name, of the events that keep accepts.
func (l Log) Summarize(now time.Time, keep func(Event) bool) ([]*Stats, error) {
	all := map[string]*Stats{}
	statsOf := func(release string) *Stats {
		if all[release] == nil {
			name, v, _ := strings.Cut(release, "@")
			all[release] = &Stats{Name: name, Version: v, onOffer: map[string]bool{}}
		}
		return all[release]
	}
	err := l.Each(func(e Event) {
		if !keep(e) {
			return
		}
		for _, release := range e.Offered {
			s := statsOf(release)
			s.Offered, s.Loaded.Of, s.onOffer[e.Profile] = s.Offered+1, s.Loaded.Of+1, true
		}
		if e.Skill != "" && e.Version != "" {
			statsOf(e.Skill+"@"+e.Version).add(e, now)
		}
	})
	for _, s := range all {
		if slices.Sort(s.durations); len(s.durations) > 0 {
			s.MedianMillis = float64(s.durations[len(s.durations)/2].Microseconds()) / 1000
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *Stats) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), compareVersions(a.Version, b.Version))
	}), err
}

func (s *Stats) add(e Event, now time.Time) {
	s.Tokens += e.Tokens
	succeeded := e.Outcome == OK
	switch {
	case e.Kind == Load && succeeded:
		if s.Loads++; s.onOffer[e.Profile] {
			s.Loaded.Count, s.onOffer[e.Profile] = s.Loaded.Count+1, false
		}
	case e.Kind == Run:
		if s.Approved.add(e.Approved); !tellsOfSkill(e) {
			return
		}
		s.Succeeded.add(&succeeded)
		s.ValidOutput.add(e.ValidOutput)
		if e.Duration > 0 { // bad input starts nothing
			s.durations = append(s.durations, e.Duration)
		}
	default:
		return
	}
	if ago := int(now.Sub(e.Time) / (7 * 24 * time.Hour)); ago >= 0 && ago < Weeks {
		s.Trend[Weeks-1-ago]++
	}
}

// tellsOfSkill reports whether a run says anything of how well the skill works.
// One that a person, a profile or the machine held back does not. Bad input
// does: it is how callers show that a release broke them.
func tellsOfSkill(run Event) bool {
	switch run.Outcome {
	case OK, runner.InvalidInput:
		return true
	case runner.NoSandbox, runner.Canceled:
		return false
	}
	return run.Duration > 0
}

func compareVersions(a, b string) int {
	x, errX := version.Parse(a)
	y, errY := version.Parse(b)
	if errX != nil || errY != nil {
		return strings.Compare(a, b)
	}
	return x.Compare(y)
}
