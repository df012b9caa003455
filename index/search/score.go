package search

import (
	"context"
	"math"
	"slices"
	"strings"
)

// BM25F: a term's counts in the parts of a document are weighted, evened out
// for the part's length, and summed before they saturate.
const (
	saturation        = 5
	nameWeight        = 12
	keywordsWeight    = 8
	descriptionWeight = 6
	labelsWeight      = 2
	descriptionSlope  = 0.5 // how far length is evened out, from 0 to 1
	bodySlope         = 0.65
)

const (
	phraseWeight     = 0.2  // of two words side by side, on top of the words
	headWeight       = 0.15 // of holding a word outside the body at all
	rarityPower      = 0.7  // see settle
	dwellingPower    = 0.75
	nameStartWeight  = 0.5  // of a name that starts with the query
	completionWeight = 0.25 // of a longer word, beside the word as typed
	leastCoverage    = 0.25 // of the query that a match holds, beside the match that holds most
	exactNameScore   = 1e4  // above any sum of terms
)

// A cell is the state of one document during one search.
type cell struct {
	score    float32 // above zero for a match
	coverage float32 // the summed rarity of the terms that it holds
	pending  float32 // its best weighted count for the term in hand
	head     bool    // it holds the term in hand outside its body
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
				body:        1 / (1 - bodySlope + perBody*d.lengths.body),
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
	for _, both := range p.neighbours {
		if err := s.gather(phrasesField, phraseTerm(both[0].stem, both[1].stem), 1); err != nil {
			return err
		}
		s.settle(phraseWeight, 0)
	}
	// Several words, the last unfinished, may be the start of a name.
	if len(p.neighbours) > 0 && p.neighbours[len(p.neighbours)-1][1].unfinished {
		if err := s.expand(phrasesField, exactTerm(p.text), 1); err != nil {
			return err
		}
		s.settle(nameStartWeight, 0)
	}
	s.dropWeakMatches()
	return s.raiseExactNames(p.text)
}

// dropWeakMatches keeps a sentence from matching all that shares a word with it.
func (s *scorer) dropWeakMatches() {
	var most float32
	for i := range s.cells {
		most = max(most, s.cells[i].coverage)
	}
	for i := range s.cells {
		if c := &s.cells[i]; c.coverage < most*leastCoverage {
			c.score = 0
		}
	}
}

func (s *scorer) raiseExactNames(text string) error {
	exact := exactTerm(text)
	if exact == exactTerm("") {
		return nil
	}
	typed := fold(strings.TrimSpace(text))
	return s.postings(phrasesField, exact, func(n int32, _ tally) {
		if c := &s.cells[n]; c.readable() {
			c.score += exactNameScore
			// "pdf-tools" is more exactly pdf-tools than it is pdftools or pdf/tools.
			name := fold(s.docs[n].row.name)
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
	if t.unfinished {
		if err := s.complete(t.text); err != nil {
			return err
		}
	}
	holders := len(s.holders)
	coverage := t.weight * float32(s.rarity(holders))
	s.settle(t.weight, coverage)
	if short {
		return s.matchCorrection(t, holders, coverage)
	}
	return nil
}

// rarity is BM25's inverse document frequency.
func (s *scorer) rarity(holders int) float64 {
	n := float64(holders)
	return math.Log(1 + (float64(s.readable)-n+0.5)/(n+0.5))
}

// settle scores the documents that hold the term in hand, and puts it down.
func (s *scorer) settle(weight, coverage float32) {
	heads, strength := 0, 0
	for _, n := range s.holders {
		c := &s.cells[n]
		c.pending /= saturation + c.pending
		strength += int(c.pending * 1024) // whole numbers sum alike in any order
		if c.head {
			heads++
		}
	}
	// The rarest word of a sentence is often a detail and not its subject. So
	// rarity is damped, and a word counts for more if the documents that have
	// it dwell on it. A word in few documents starts from the usual strength.
	const usualStrength, usualRarity = 0.35, 3
	dwelling := (float64(strength)/1024/usualStrength + 2) / float64(len(s.holders)+2)
	worth := weight * float32(usualRarity*math.Pow(s.rarity(len(s.holders))/usualRarity, rarityPower)*math.Pow(dwelling, dwellingPower))
	headWorth := weight * headWeight * float32(s.rarity(heads))
	for _, n := range s.holders {
		c := &s.cells[n]
		c.score += worth * c.pending
		if c.head {
			c.score += headWorth
		}
		c.coverage += coverage
		c.pending, c.head = 0, false
	}
	s.holders = s.holders[:0]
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
			c.head = true
			count += float32(t.count(inDescription))*c.scale.description + float32(t.count(inKeywords))*keywordsWeight +
				float32(t.count(inName))*nameWeight + float32(t.count(inLabels))*labelsWeight
		}
		if c.pending == 0 {
			s.holders = append(s.holders, n)
		}
		c.pending = max(c.pending, count*weight)
	})
}

// complete gathers the words that start with prefix: those of bodies only if
// nothing else matches.
func (s *scorer) complete(prefix string) error {
	if len(prefix) <= indexedPrefix {
		return s.gather(phrasesField, prefixTerm(prefix), completionWeight)
	}
	if err := s.expand(wordsField, prefix, completionWeight); err != nil || len(s.holders) > 0 {
		return err
	}
	return s.expand(stemsField, prefix, completionWeight)
}

// expand gathers every term that starts with prefix. A cap on their number
// would let unreadable words crowd out readable ones.
func (s *scorer) expand(field, prefix string, weight float32) error {
	words, err := drain(s.snapshot.FieldDictPrefix(field, []byte(prefix)))
	for _, word := range words {
		if err := s.gather(field, word.Term, weight); err != nil {
			return err
		}
	}
	return err
}
