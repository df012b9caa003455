package search

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// What a filter may be besides the number of a value.
const (
	anyValue     = -1
	unknownValue = -2
)

func (v *view) filter(q Query) (filter [facetCount]int32) {
	flag := func(b *bool) string {
		if b == nil {
			return ""
		}
		return strconv.FormatBool(*b)
	}
	for f, value := range [facetCount]string{q.Namespace, q.Category, q.License, flag(q.Signed), flag(q.RunsCode)} {
		if n, ok := v.values[f].numbers[value]; value == "" {
			filter[f] = anyValue
		} else if ok {
			filter[f] = n
		} else {
			filter[f] = unknownValue
		}
	}
	return filter
}

// failures counts the filters that d fails, and returns one of them.
func (s *scorer) failures(d *doc) (count, facet int) {
	for f, want := range &s.filter {
		if want != anyValue && want != d.values[f] {
			count, facet = count+1, f
		}
	}
	return count, facet
}

// A result is the best match among the copies that start at first.
type result struct {
	doc, first int32
	score      float32
	row        *row
}

func compareResults(a, b result) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return strings.Compare(a.row.name, b.row.name)
}

// A ranking keeps the results that may still reach a page.
type ranking struct {
	offset, end int
	total       int
	best        []result
	trimmed     bool // best[:end] is sorted, and nothing after its last can matter
}

func (r *ranking) add(res result) {
	r.total++
	if r.trimmed && compareResults(res, r.best[r.end-1]) > 0 {
		return
	}
	if r.best = append(r.best, res); len(r.best) == 2*r.end {
		slices.SortFunc(r.best, compareResults)
		r.best, r.trimmed = r.best[:r.end], true
	}
}

func (r *ranking) page() []result {
	slices.SortFunc(r.best, compareResults)
	return r.best[min(r.offset, len(r.best)):min(r.end, len(r.best))]
}

// A counter counts rows: the copies of one skill add at most one to it.
type counter struct{ rows, lastRow int32 }

// collect filters, folds, counts and ranks the matches in one pass.
func (s *scorer) collect(q Query) (*ranking, Facets) {
	limit := min(cmp.Or(max(q.Limit, 0), DefaultLimit), MaxLimit)
	offset := min(max(q.Offset, 0), len(s.docs))
	rows := &ranking{offset: offset, end: offset + limit}
	var counters [facetCount][]counter
	for f := range counters {
		counters[f] = make([]counter, len(s.values[f].values))
	}
	for _, first := range s.firsts {
		var best result
		for n := first; n != none; n = s.docs[n].nextCopy {
			if s.cells[n].score == 0 {
				continue
			}
			d := &s.docs[n]
			failures, failed := s.failures(d)
			for f, value := range &d.values {
				if c := &counters[f][value]; (failures == 0 || failures == 1 && failed == f) && c.lastRow != first+1 {
					c.rows, c.lastRow = c.rows+1, first+1
				}
			}
			if r := (result{n, first, s.cells[n].score, d.row}); failures == 0 && (best.row == nil || compareResults(r, best) < 0) {
				best = r
			}
		}
		if best.row != nil {
			rows.add(best)
		}
	}
	counts := func(f int) (list []Count) {
		for n, c := range counters[f] {
			if value := s.values[f].values[n]; c.rows > 0 && value != "" {
				list = append(list, Count{value, int(c.rows)})
			}
		}
		slices.SortFunc(list, func(a, b Count) int {
			if a.Count != b.Count {
				return b.Count - a.Count
			}
			return strings.Compare(a.Value, b.Value)
		})
		return list[:min(len(list), MaxFacets)]
	}
	flagged := func(f int) int {
		if n, ok := s.values[f].numbers["true"]; ok {
			return int(counters[f][n].rows)
		}
		return 0
	}
	return rows, Facets{counts(byNamespace), counts(byCategory), counts(byLicense), flagged(bySigned), flagged(byRunsCode)}
}

func (s *scorer) hit(r result, p *parsedQuery) (Hit, error) {
	stored, err := s.stored(r.doc)
	if err != nil {
		return Hit{}, err
	}
	body, err := unpack(stored[excerptField])
	if err != nil {
		return Hit{}, err
	}
	var copies []string
	for n := r.first; n != none; n = s.docs[n].nextCopy {
		if failures, _ := s.failures(&s.docs[n]); n != r.doc && failures == 0 && s.cells[n].readable() {
			copies = append(copies, s.docs[n].row.name)
		}
	}
	slices.Sort(copies)
	return Hit{
		Name:        r.row.name,
		Version:     stored[versionField],
		Description: stored[descriptionField],
		Category:    r.row.facets[byCategory],
		License:     r.row.facets[byLicense],
		Signed:      r.row.facets[bySigned] == "true",
		RunsCode:    r.row.facets[byRunsCode] == "true",
		Snippet:     p.snippet(stored[descriptionField], body),
		Copies:      copies[:min(len(copies), MaxCopies)],
		CopyCount:   len(copies),
	}, nil
}
