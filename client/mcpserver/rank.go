package mcpserver

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// rank returns the items that share a term with the query, best first, by BM25.
// It keeps no index: a few thousand descriptions are read in milliseconds.
func rank(items []item, query string) []item {
	const k1, b, nameWeight, keywordWeight = 1.2, 0.75, 3, 2
	wanted := map[string]int{}
	eachTerm(query, func(term string) {
		if _, ok := wanted[term]; !ok {
			wanted[term] = len(wanted)
		}
	})
	type match struct {
		item
		counts        []float64
		length, score float64
	}
	var matches []match
	holders, total := make([]float64, len(wanted)), 0.0
	for _, it := range items {
		m := match{item: it}
		count := func(text string, weight float64) {
			eachTerm(text, func(term string) {
				m.length++
				if i, ok := wanted[term]; ok {
					if m.counts == nil {
						m.counts = make([]float64, len(wanted))
					}
					if m.counts[i] == 0 {
						holders[i]++
					}
					m.counts[i] += weight
				}
			})
		}
		count(it.called(), nameWeight)
		count(strings.Join(it.keywords, " "), keywordWeight)
		count(it.description, 1)
		if total += m.length; m.counts != nil {
			matches = append(matches, m)
		}
	}
	n := float64(len(items))
	for i, m := range matches {
		for term, count := range m.counts {
			rarity := math.Log(1 + (n-holders[term]+0.5)/(holders[term]+0.5))
			matches[i].score += rarity * count / (count + k1*(1-b+b*m.length*n/total))
		}
	}
	slices.SortStableFunc(matches, func(x, y match) int { return cmp.Compare(y.score, x.score) })
	ranked := make([]item, len(matches))
	for i, m := range matches {
		ranked[i] = m.item
	}
	return ranked
}

// eachTerm visits the stems of words and, in scripts that are written without
// spaces, each character and each pair of them.
func eachTerm(text string, visit func(string)) {
	text = strings.ToLower(norm.NFKC.String(text)) + " "
	word, previous := -1, -1 // where the open word, and the last unspaced character, start
	for i, r := range text {
		unspaced := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
		if inWord := !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)); inWord && word < 0 {
			word = i
		} else if !inWord && word >= 0 {
			visit(stem(text[word:i]))
			word = -1
		}
		if !unspaced {
			previous = -1
			continue
		}
		end := i + len(string(r))
		if visit(text[i:end]); previous >= 0 {
			visit(text[previous:end])
		}
		previous = i
	}
}

// stem drops the commonest English endings.
func stem(word string) string {
	for _, ending := range []string{"ies", "ing", "ed", "es", "s", "e", "y"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 && (ending != "s" || !strings.HasSuffix(rest, "s")) {
			return rest
		}
	}
	return word
}
