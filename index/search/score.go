package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	index "github.com/blevesearch/bleve_index_api"
)

// BM25F: a term's counts in the parts of a document are weighted, evened out
// for the part's length, and summed before they saturate.
var (
	saturation        float32 = 3
	nameWeight        float32 = 6
	keywordsWeight    float32 = 5
	descriptionWeight float32 = 4
	namespaceWeight   float32 = 1
	descriptionSlope  float32 = 0.5
	bodySlope         float32 = 0.75
	bodyWeight float32 = 1
	headBonus float32 = 0
)

const (
	completionWeight = 0.4  // of a longer word, beside the word as typed
	leastCoverage    = 0.25 // of the query that a match holds, beside the match that holds most
	exactNameScore   = 1e4  // above any sum of terms
)

// A cell is the state of one document during one search.
type cell struct {
	score    float32 // above zero for a match
	coverage float32 // the summed rarity of the terms that it holds
	pending  float32 // its best weighted count for the term in hand
	scale    lengths // what one occurrence counts; zero if the caller may not read it
}

func (c *cell) readable() bool { return c.scale.body != 0 }

// A scorer runs one search. Every statistic comes from readable documents
// alone, or the order of results would tell of the others.
type scorer struct {
	*view
	pooled   *[]cell
	cells    []cell
	readable int
	holders  []int32 // the documents with a pending count
	filter   [facetCount]int32
}

func newScorer(v *view, q Query) *scorer {
	s := &scorer{view: v, pooled: v.scratch.Get().(*[]cell), filter: v.filter(q)}
	s.cells = *s.pooled
	namespaces := v.values[byNamespace]
	allowed := slices.Repeat([]bool{q.AllNamespaces}, len(namespaces.values))
	for _, namespace := range q.Readable {
		if n, ok := namespaces.numbers[namespace]; ok {
			allowed[n] = true
		}
	}
	var descriptions, bodies float64
	for i := range v.docs {
		if d := &v.docs[i]; d.row != nil && allowed[d.values[byNamespace]] {
			s.readable++
			descriptions += float64(d.lengths.description)
			bodies += float64(d.lengths.body)
		}
	}
	perDescription := descriptionSlope * float32(float64(s.readable)/max(descriptions, 1))
	perBody := bodySlope * float32(float64(s.readable)/max(bodies, 1))
	for i := range v.docs {
		s.cells[i] = cell{}
		if d := &v.docs[i]; d.row != nil && allowed[d.values[byNamespace]] {
			s.cells[i].scale = lengths{
				description: descriptionWeight / (1 - descriptionSlope + perDescription*d.lengths.description),
				body:        bodyWeight / (1 - bodySlope + perBody*d.lengths.body),
			}
		}
	}
	return s
}

func (s *scorer) release() { s.scratch.Put(s.pooled) }

// match scores every readable document, and notes corrections in p.
func (s *scorer) match(ctx context.Context, p *parsedQuery) error {
	if strings.TrimSpace(p.text) == "" {
		for i := range s.cells {
			if c := &s.cells[i]; c.readable() {
				c.score = 1
			}
		}
		return ctx.Err()
	}
	for _, t := range p.terms {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.matchTerm(t, p.short); err != nil {
			return err
		}
	}
	var most float32
	for i := range s.cells {
		most = max(most, s.cells[i].coverage)
	}
	for i := range s.cells {
		if c := &s.cells[i]; c.coverage < most*leastCoverage {
			c.score = 0
		}
	}
	exact := exactTerm(p.text)
	if exact == exactTerm("") {
		return nil
	}
	return s.postings(stemsField, exact, func(n int32, _ tally) {
		if c := &s.cells[n]; c.readable() {
			c.score += exactNameScore
			// "pdf-tools" is more exactly pdf-tools than it is pdftools or pdf/tools.
			name, typed := s.docs[n].row.name, fold(strings.TrimSpace(p.text))
			if name == typed || strings.HasSuffix(name, "/"+typed) {
				c.score += exactNameScore
			}
		}
	})
}

func (s *scorer) matchTerm(t *term, short bool) error {
	if err := s.gather(stemsField, t.stem, 1); err != nil {
		return err
	}
	whole := len(s.holders)
	if t.unfinished {
		if err := s.complete(wordsField, t.text); err != nil {
			return err
		}
		if len(s.holders) == 0 && len(t.text) >= 3 {
			if err := s.complete(stemsField, t.text); err != nil {
				return err
			}
		}
	}
	if len(s.holders) == 0 && short && t.allowedEdits() > 0 {
		if err := s.correct(t); err != nil {
			return err
		}
	}
	_ = whole
	n := float64(len(s.holders))
	rarity := t.weight * float32(math.Log(1+(float64(s.readable)-n+0.5)/(n+0.5)))
	for _, n := range s.holders {
		c := &s.cells[n]
		c.score += rarity * c.pending / (saturation + c.pending)
		c.coverage += rarity
		c.pending = 0
	}
	s.holders = s.holders[:0]
	return nil
}

// gather adds the readable documents that hold text to the term in hand.
func (s *scorer) gather(field, text string, weight float32) error {
	return s.postings(field, text, func(n int32, t tally) {
		c := &s.cells[n]
		if !c.readable() {
			return
		}
		count := float32(t.count(inBody)) * c.scale.body
		if t > inBody.most {
			count += float32(t.count(inDescription))*c.scale.description + float32(t.count(inKeywords))*keywordsWeight +
				float32(t.count(inName))*nameWeight + float32(t.count(inNamespace))*namespaceWeight
		}
		if c.pending == 0 {
			s.holders = append(s.holders, n)
		}
		c.pending = max(c.pending, count*weight)
	})
}

// complete gathers every word that starts with prefix. A cap on their number
// would let unreadable words crowd out readable ones.
func (s *scorer) complete(field, prefix string) error {
	words, err := drain(s.snapshot.FieldDictPrefix(field, []byte(prefix)))
	for _, word := range words {
		if err := s.gather(field, word.Term, completionWeight); err != nil {
			return err
		}
	}
	return err
}

// correct gathers the nearest readable word, and of several the most common.
func (s *scorer) correct(t *term) error {
	words, err := drain(s.snapshot.FieldDictFuzzy(wordsField, t.text, t.allowedEdits(), ""))
	if err != nil {
		return err
	}
	for i := range words {
		word := &words[i]
		word.Count = 0
		if err := s.postings(wordsField, word.Term, func(n int32, _ tally) {
			if s.cells[n].readable() {
				word.Count++
			}
		}); err != nil {
			return err
		}
	}
	words = slices.DeleteFunc(words, func(word index.DictEntry) bool { return word.Count == 0 })
	if len(words) == 0 {
		return nil
	}
	t.correction = slices.MinFunc(words, func(a, b index.DictEntry) int {
		return cmp.Or(cmp.Compare(a.EditDistance, b.EditDistance), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Term, b.Term))
	}).Term
	t.stem = stemmer{}.stem(token{text: t.correction})
	return s.gather(stemsField, t.stem, 1)
}
