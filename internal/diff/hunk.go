package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A Hunk is a run of changes with the unchanged lines around them. Lines count
// from 1; a side without lines starts at the line before, as in a unified diff.
type Hunk struct {
	OldStart int    `json:"oldStart"`
	OldLines int    `json:"oldLines"`
	NewStart int    `json:"newStart"`
	NewLines int    `json:"newLines"`
	Lines    []Line `json:"lines"`
}

// A Line is one line of a hunk.
type Line struct {
	Kind Kind   `json:"kind"`
	Old  int    `json:"old,omitempty"` // its number before; 0 if inserted
	New  int    `json:"new,omitempty"` // its number after; 0 if deleted
	Text string `json:"text"`          // with its line end, if it has one
}

// A Kind says what a line is.
type Kind string

// The kinds of a hunk's lines, and those that only Unified adds.
const (
	Keep   Kind = "keep"
	Insert Kind = "insert"
	Delete Kind = "delete"

	FileHeader Kind = "file"
	HunkHeader Kind = "hunk"
	Note       Kind = "note"
)

// Hunks compares two texts by line, with context unchanged lines around each change.
func Hunks(before, after string, context int) []Hunk {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var hunks []Hunk
	for rest := edits(a, b); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*context {
			n++
		}
		hunks, rest = append(hunks, hunk(a, b, rest[:n], context)), rest[n:]
	}
	return hunks
}

func hunk(a, b []string, edits []lcs.Diff, context int) Hunk {
	lead := min(context, edits[0].Start)
	x, y := edits[0].Start-lead, edits[0].ReplStart-lead
	h := Hunk{OldStart: x, NewStart: y}
	keep := func(until int) {
		for ; x < until; x, y = x+1, y+1 {
			h.Lines = append(h.Lines, Line{Keep, x + 1, y + 1, a[x]})
		}
	}
	for _, e := range edits {
		for keep(e.Start); x < e.End; x++ {
			h.Lines = append(h.Lines, Line{Delete, x + 1, 0, a[x]})
		}
		for ; y < e.ReplEnd; y++ {
			h.Lines = append(h.Lines, Line{Insert, 0, y + 1, b[y]})
		}
	}
	keep(min(x+context, len(a)))
	h.OldLines, h.NewLines = x-h.OldStart, y-h.NewStart
	h.OldStart += min(h.OldLines, 1)
	h.NewStart += min(h.NewLines, 1)
	return h
}

// edits returns what turns a into b. To bound its time the library stops
// searching after about a hundred changes and replaces the rest whole, so it
// gets only the stretches between anchors.
func edits(a, b []string) []lcs.Diff {
	var all []lcs.Diff
	var from point
	for _, to := range append(anchors(a, b), point{len(a), len(b)}) {
		if x, y := a[from.x:to.x], b[from.y:to.y]; !slices.Equal(x, y) {
			for _, d := range lcs.DiffLines(x, y) {
				all = append(all, lcs.Diff{Start: from.x + d.Start, End: from.x + d.End, ReplStart: from.y + d.ReplStart, ReplEnd: from.y + d.ReplEnd})
			}
		}
		from = point{to.x + 1, to.y + 1}
	}
	return all
}

// A point pairs a line of the old text with one of the new.
type point struct{ x, y int }

// anchors returns the longest run, in the order of both texts, of lines that
// each text has exactly once: the skeleton of a patience diff.
func anchors(a, b []string) []point {
	type tally struct{ inA, inB, y int }
	seen := make(map[string]tally, len(a))
	for _, line := range a {
		seen[line] = tally{inA: seen[line].inA + 1}
	}
	for y, line := range b {
		if t, ok := seen[line]; ok {
			seen[line] = tally{t.inA, t.inB + 1, y}
		}
	}
	type link struct {
		point
		previous *link
	}
	ends := []*link{nil} // ends[n] is the lowest end of a run of n
	for x, line := range a {
		t := seen[line]
		if t.inA != 1 || t.inB != 1 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return n > 0 && ends[n].y > t.y })
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = &link{point{x, t.y}, ends[n-1]}
	}
	var run []point
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		run = append(run, l.point)
	}
	slices.Reverse(run)
	return run
}
