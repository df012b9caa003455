package search

import (
	"slices"
	"strings"
)

const (
	maxTerms        = 96 // of a query; the rest are left out
	shortQueryWords = 4  // up to here a query is keywords, which may be mistyped or unfinished
)

// How much a term counts beside a plain word.
const (
	variantWeight   = 0.5
	ideographWeight = 0.3
)

// A parsedQuery is a query's text as terms.
type parsedQuery struct {
	text       string
	terms      []*term
	short      bool
	stems      stemmer
	neighbours [][2]*term // words that stand side by side
}

type term struct {
	token
	stem        string
	weight      float32
	unfinished  bool   // may be the start of a longer word
	correctStem string // stands in for stem, if the word seems a typo
	correction  string // the word to suggest, if one is known
}

func parseQuery(text string) *parsedQuery {
	p := &parsedQuery{text: strings.ToValidUTF8(clip(text, MaxQueryBytes), " "), stems: stemmer{}}
	var all []token
	words, onlyStopWords := 0, true
	for t := range tokens(p.text) {
		all = append(all, t)
		if !t.isStopWord() {
			onlyStopWords = false
			if t.kind == plainWord {
				words++
			}
		}
	}
	p.short = words <= shortQueryWords
	seen := map[string]*term{}
	var previous *term
	for _, t := range all {
		unfinished := p.short && t.kind == plainWord && t.End == len(p.text)
		if t.isStopWord() && !onlyStopWords && !unfinished {
			continue
		}
		weight := float32(1)
		switch t.kind {
		case variant:
			weight = variantWeight
		case ideograph:
			weight = ideographWeight
		}
		stem := p.stems.stem(t)
		if earlier := seen[stem]; earlier != nil {
			earlier.weight = max(earlier.weight, weight)
			earlier.unfinished = earlier.unfinished || unfinished && earlier.text == t.text
		} else if len(p.terms) < maxTerms {
			seen[stem] = &term{token: t, stem: stem, weight: weight, unfinished: unfinished}
			p.terms = append(p.terms, seen[stem])
		}
		if t.kind == plainWord {
			both := [2]*term{previous, seen[stem]}
			if previous != nil && both[1] != nil && len(p.neighbours) < maxTerms && !slices.Contains(p.neighbours, both) {
				p.neighbours = append(p.neighbours, both)
			}
			previous = seen[stem]
		}
	}
	return p
}

// suggestion is the text with its corrections, or empty if it has none.
func (p *parsedQuery) suggestion() string {
	var mended strings.Builder
	at := 0
	for _, t := range p.terms {
		if t.correction != "" {
			mended.WriteString(p.text[at:t.Start] + t.correction)
			at = t.End
		}
	}
	if at == 0 {
		return ""
	}
	return strings.TrimSpace(mended.String() + p.text[at:])
}
