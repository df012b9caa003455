package patch

import (
	"errors"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/diff"
)

var (
	errChanged   = errors.New("the lines at this edit have changed")
	errAmbiguous = errors.New("this edit fits more than one place")
)

// A target is a text file that hunks are placed in.
type target struct {
	lines  []string
	places map[string][]int // of each line
	effort int              // the comparisons left, which only a file of few distinct lines uses up
}

// A spot is the lines that give way to a hunk's new ones.
type spot struct {
	start, end int
	hunk       diff.Hunk
}

func newTarget(text string) *target {
	t := &target{lines: slices.Collect(strings.Lines(text)), places: map[string][]int{}}
	for i, line := range t.lines {
		t.places[line] = append(t.places[line], i)
	}
	t.effort = 1000 * (len(t.lines) + 1)
	return t
}

// without returns one side of a hunk: its lines that are not of this kind.
func without(kind diff.Kind, h diff.Hunk) []string {
	var lines []string
	for _, line := range h.Lines {
		if line.Kind != kind {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

func (t *target) hasAt(start int, lines []string) bool {
	if start < 0 || start > len(t.lines)-len(lines) {
		return false
	}
	for i, line := range lines {
		if t.effort--; t.lines[start+i] != line {
			return false
		}
	}
	return true
}

// stated returns the place that the hunk's numbers give, if it fits there.
func (t *target) stated(h diff.Hunk) (spot, bool) {
	start := h.OldStart - min(h.OldLines, 1)
	s := spot{start, start + h.OldLines, h}
	return s, t.hasAt(start, without(diff.Insert, h)) && (!endsFile(h) || s.end == len(t.lines))
}

// endsFile reports whether a hunk leaves its last line without a newline.
func endsFile(h diff.Hunk) bool {
	lines := without(diff.Delete, h)
	return len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], "\n")
}

// locate finds the one place that has the hunk's old lines or, if the edit is
// made already, its new ones.
func (t *target) locate(h diff.Hunk) (spot, error) {
	todo := t.find(h, without(diff.Insert, h), false, endsFile(h))
	// Only the file's edge shows that lines deleted there are gone, not changed.
	done := t.find(h, without(diff.Delete, h), onlyDeletes(slices.All(h.Lines)), onlyDeletes(slices.Backward(h.Lines)))
	switch all := slices.Concat(todo, done); {
	case t.effort < 0:
		return spot{}, errAmbiguous
	case len(all) == 0:
		return spot{}, errChanged
	case len(all) == 1:
		return all[0], nil
	case len(todo) == 1 && len(done) == 1 && done[0].holds(todo[0]):
		return done[0], nil
	case len(todo) == 1 && len(done) == 1 && todo[0].holds(done[0]):
		return todo[0], nil
	}
	return spot{}, errAmbiguous
}

func (s spot) holds(o spot) bool { return s.start <= o.start && o.end <= s.end }

// onlyDeletes reports whether lines start with a change that puts nothing in.
func onlyDeletes(lines func(func(int, diff.Line) bool)) bool {
	deletes := false
	for _, line := range lines {
		if line.Kind != diff.Delete {
			return deletes && line.Kind == diff.Keep
		}
		deletes = true
	}
	return deletes
}

// find returns the first two places of lines, which may be tied to the file's start or end.
func (t *target) find(h diff.Hunk, lines []string, atStart, atEnd bool) []spot {
	if len(lines) == 0 {
		if len(t.lines) > 0 {
			return nil
		}
		return []spot{{0, 0, h}}
	}
	rarest := 0
	for i, line := range lines {
		if len(t.places[line]) < len(t.places[lines[rarest]]) {
			rarest = i
		}
	}
	var spots []spot
	for _, place := range t.places[lines[rarest]] {
		if t.effort--; t.effort < 0 || len(spots) == 2 {
			break
		}
		s := spot{place - rarest, place - rarest + len(lines), h}
		if (!atStart || s.start == 0) && (!atEnd || s.end == len(t.lines)) && t.hasAt(s.start, lines) {
			spots = append(spots, s)
		}
	}
	return spots
}

// isAmbiguous reports whether a search could miss the place that a hunk came from.
func (t *target) isAmbiguous(hunks []diff.Hunk) bool {
	return slices.ContainsFunc(hunks, func(h diff.Hunk) bool {
		found, err := t.locate(h)
		origin, _ := t.stated(h)
		return err != nil || found.start != origin.start || found.end != origin.end
	})
}
