// Package search finds skills by what a person types: a name, a few keywords
// or a sentence, in English, Chinese or Japanese.
//
// bleve's scorch engine stores the terms. Ranking is BM25F, computed here over
// its postings, because bleve's own searchers score each field apart and take
// their statistics from every document, readable or not.
package search

import (
	"context"
	"fmt"
)

// Limits. Text past a limit is left out, never an error.
const (
	DefaultLimit  = 20        // hits on a page unless the query says
	MaxLimit      = 100       // most hits on a page
	MaxQueryBytes = 2048      // of a query's text
	MaxBodyBytes  = 128 << 10 // of a document's body
	MaxCopies     = 20        // names listed in Hit.Copies
	MaxFacets     = 100       // values listed for one facet
)

// A Document is the version of a skill that search shows.
type Document struct {
	Name        string // "namespace/name"; the document's identity
	Version     string
	Description string
	Body        string // Markdown, without frontmatter
	Keywords    []string
	Category    string
	License     string
	Signed      bool
	RunsCode    bool
	Fingerprint string // equal for copies of one skill; empty never folds
}

// A Query says what to find and who is asking.
type Query struct {
	Text string // empty lists everything by name

	// Filters. The zero value of each lets everything through.
	Namespace string
	Category  string
	License   string
	Signed    *bool
	RunsCode  *bool

	Limit  int
	Offset int

	// The caller may read every namespace, or else those in Readable. With
	// neither, nothing is found. The answer is the one that an index holding
	// only the readable documents would give.
	AllNamespaces bool
	Readable      []string
}

// Results are one page of an answer.
type Results struct {
	Total      int // rows on all pages; copies of a skill make one row
	Hits       []Hit
	Facets     Facets
	Suggestion string // the text with its typos mended; Hits already allow for them
}

// A Hit is one row of the results.
type Hit struct {
	Name        string
	Version     string
	Description string
	Category    string
	License     string
	Signed      bool
	RunsCode    bool
	Snippet     Snippet
	Copies      []string // other names of this skill, up to MaxCopies
	CopyCount   int      // how many other names there are
}

// A Snippet is a short passage of plain text, never HTML.
type Snippet struct {
	Text       string
	Highlights []Range // in order, and not overlapping
}

// A Range is Text[Start:End], in bytes.
type Range struct{ Start, End int }

// Facets give the Total that the query would have with one filter set to each
// value and the other filters as they are. The largest count comes first.
type Facets struct {
	Namespaces []Count
	Categories []Count
	Licenses   []Count
	Signed     int
	RunsCode   int
}

// A Count is the number of rows that have a value.
type Count struct {
	Value string
	Count int
}

// Search answers q.
func (x *Index) Search(ctx context.Context, q Query) (Results, error) {
	var results Results
	err := x.read(func(v *view) error {
		s := newScorer(v, q)
		defer s.release()
		p := parseQuery(q.Text)
		if err := s.match(ctx, p); err != nil {
			return err
		}
		rows, facets := s.collect(q)
		results = Results{Total: rows.total, Facets: facets, Suggestion: p.suggestion()}
		for _, r := range rows.page() {
			hit, err := s.hit(r, p)
			if err != nil {
				return err
			}
			results.Hits = append(results.Hits, hit)
		}
		return nil
	})
	if err != nil {
		return Results{}, fmt.Errorf("search %s: %w", x.dir, err)
	}
	return results, nil
}
