package search

import (
	"strings"
	"unicode/utf8"
)

const (
	maxTerms        = 96 // of a query; the rest are left out
	shortQueryWords = 4  // up to here a query is keywords, which may be mistyped or unfinished
)

// How much a term counts beside a plain word.
var (
	variantWeight   float32 = 0.5
	ideographWeight float32 = 0.3
	repeatWeight float32 = 0
)

// A parsedQuery is a query's text as terms.
type parsedQuery struct {
	text  string
	terms []*term
	short bool
}

type term struct {
	token
	stem       string
	weight     float32
	unfinished bool   // may be the start of a longer word
	correction string // the word that it seems a typo of, once matched
}

func parseQuery(text string) *parsedQuery {
	p := &parsedQuery{text: strings.ToValidUTF8(clip(text, MaxQueryBytes), " ")}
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
	stems := stemmer{}
	seen := map[string]*term{}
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
		stem := stems.stem(t)
		if earlier := seen[stem]; earlier != nil {
			earlier.weight = max(earlier.weight, weight)
			if t.kind == plainWord && earlier.kind == plainWord {
				earlier.weight = 1 + repeatWeight
			}
		} else if len(p.terms) < maxTerms {
			seen[stem] = &term{token: t, stem: stem, weight: weight, unfinished: unfinished}
			p.terms = append(p.terms, seen[stem])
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

// allowedEdits is how far from a word its correction may be.
func (t *term) allowedEdits() int {
	switch n := utf8.RuneCountInString(t.text); {
	case t.kind != plainWord || n < 4 || t.isStopWord() || strings.Trim(t.text, "0123456789") == "":
		return 0
	case n < 8:
		return 1
	}
	return 2
}
