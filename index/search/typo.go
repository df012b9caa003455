package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	index "github.com/blevesearch/bleve_index_api"
)

// In a large index most typos stand in some skill too. So a long word is also
// doubted when it is rare, and one edit away from a far more common one.
const (
	doubtedLength = 6
	doubtedShare  = 1000 // at most one skill in this many has it
	doubtedRatio  = 20   // the other word is this many times as common
	doubtedWeight = 0.4  // of the other word, beside the word as typed
)

// allowedEdits is how far from t its correction may be, if holders of the
// readable documents have t as it is.
func (s *scorer) allowedEdits(t *term, holders int) int {
	switch n := utf8.RuneCountInString(t.text); {
	case t.kind != plainWord || n < 4 || t.isStopWord() || strings.Trim(t.text, "0123456789") == "":
		return 0
	case holders > 0 && (n < doubtedLength || holders*doubtedShare > s.readable):
		return 0
	case holders > 0 || n < 8:
		return 1
	}
	return 2
}

// matchCorrection scores the word that t seems a typo of, if there is one.
func (s *scorer) matchCorrection(t *term, holders int, coverage float32) error {
	edits := s.allowedEdits(t, holders)
	if edits == 0 {
		return nil
	}
	word, err := s.nearest(wordsField, t.text, edits)
	if err != nil {
		return err
	}
	stem := stemmer{}.stem(token{text: word})
	if word == "" && holders == 0 {
		// Of a body only stems are kept, which can match but not be suggested.
		if stem, err = s.nearest(stemsField, t.stem, 1); err != nil {
			return err
		}
	}
	if stem == "" {
		return nil
	}
	if holders > 0 {
		if n, err := s.count(stemsField, stem); err != nil || n < uint64(holders*doubtedRatio) {
			return err
		}
	}
	t.correction, t.correctStem = word, stem
	if err := s.gather(stemsField, t.correctStem, 1); err != nil {
		return err
	}
	if holders > 0 {
		s.settle(doubtedWeight, coverage)
	} else {
		s.settle(1, float32(s.rarity(len(s.holders))))
	}
	return nil
}

// count is the number of readable documents that have term.
func (s *scorer) count(field, term string) (count uint64, err error) {
	err = s.postings(field, term, func(n int32, _ tally) {
		if s.cells[n].readable() {
			count++
		}
	})
	return count, err
}

// nearest finds the closest other term of a readable document, and of several
// the most common. It is empty if there is none.
func (s *scorer) nearest(field, text string, edits int) (string, error) {
	near, err := drain(s.snapshot.FieldDictFuzzy(field, text, edits, ""))
	if err != nil {
		return "", err
	}
	var found []index.DictEntry
	for _, entry := range near {
		if entry.Count, err = s.count(field, entry.Term); err != nil {
			return "", err
		}
		if entry.Count > 0 && entry.Term != text {
			found = append(found, entry)
		}
	}
	if len(found) == 0 {
		return "", nil
	}
	return slices.MinFunc(found, func(a, b index.DictEntry) int {
		return cmp.Or(cmp.Compare(a.EditDistance, b.EditDistance), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Term, b.Term))
	}).Term, nil
}
