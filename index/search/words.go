package search

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes leaves out hashes and encoded data, which nobody types.
const maxWordBytes = 64

type tokenKind uint8

const (
	plainWord tokenKind = iota
	variant             // another way to write it: "frontend" of front-end, "hub" of GitHub
	ideograph           // one character of a script that is written without spaces
	pair                // two of those side by side
)

// A token is a folded word, and where it stands in the text.
type token struct {
	text string
	kind tokenKind
	Range
}

// tokens splits text. Documents, queries and snippets all go through it.
func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		more := true
		emit := func(word string, kind tokenKind, start, end int) {
			more = more && (word == "" || len(word) > maxWordBytes || yield(token{word, kind, Range{start, end}}))
		}
		var last token
		for i := 0; i < len(text) && more; {
			r, size := utf8.DecodeRuneInString(text[i:])
			if !isWordRune(r) {
				i += size
				continue
			}
			t := token{Range: Range{i, i + size}}
			if isUnspaced(r) {
				t.kind = ideograph
				t.End += span(text[t.End:], isMark)
			} else {
				t.End = wordEnd(text, i)
			}
			t.text = fold(text[i:t.End])
			emit(t.text, t.kind, i, t.End)
			switch {
			case last.text == "" || t.text == "" || last.kind != t.kind:
			case t.kind == ideograph && last.End == i:
				emit(last.text+t.text, pair, last.Start, t.End)
			case t.kind == plainWord && last.End == i-1 && joins(text[i-1], t.text):
				emit(last.text+t.text, variant, last.Start, t.End)
			}
			if t.kind == plainWord {
				from := i
				for j := i + 1; j < t.End; j++ {
					if isHump(text, j) {
						emit(fold(text[from:j]), variant, from, j)
						from = j
					}
				}
				if from > i {
					emit(fold(text[from:t.End]), variant, from, t.End)
				}
			}
			last, i = t, t.End
		}
	}
}

// joins reports whether sign makes one word of next and what stands before it,
// as in front-end, max_retries and next.js.
func joins(sign byte, next string) bool {
	return sign == '-' || sign == '_' || sign == '.' && next == "js"
}

// wordEnd finds the end of the word at start. An apostrophe inside it, and the
// signs of C++ and C#, belong to it.
func wordEnd(text string, start int) int {
	inWord := func(r rune) bool { return isWordRune(r) && !isUnspaced(r) }
	end := start + span(text[start:], inWord)
	rest := text[end:]
	if r, size := utf8.DecodeRuneInString(rest); r == '\'' || r == '’' {
		if n := span(rest[size:], inWord); n == 1 || n == 2 {
			return end + size + n
		}
	} else if end-start == 1 && text[start] > '9' {
		if strings.HasPrefix(rest, "++") {
			return end + 2
		} else if r == '#' {
			return end + 1
		}
	}
	return end
}

// span is the length of the run of runes that starts s and satisfies in.
func span(s string, in func(rune) bool) int {
	for i, r := range s {
		if !in(r) {
			return i
		}
	}
	return len(s)
}

// isHump reports whether a part of a camelCase word starts at text[i].
func isHump(text string, i int) bool {
	upper := func(i int) bool { return 'A' <= text[i] && text[i] <= 'Z' }
	lower := func(i int) bool { return i < len(text) && 'a' <= text[i] && text[i] <= 'z' }
	return upper(i) && (lower(i-1) || upper(i-1) && lower(i+1) && lower(i+2))
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || isMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

func isMark(r rune) bool { return unicode.IsMark(r) || r == 'ﾞ' || r == 'ﾟ' }

func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || r == 'ｰ' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// fold removes differences of case, width and accent.
func fold(s string) string {
	if span(s, func(r rune) bool { return r < utf8.RuneSelf }) == len(s) {
		return strings.ToLower(s)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case 0x300 <= r && r <= 0x36F:
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s)))
}

// A stemmer remembers the stems that it has worked out.
type stemmer map[string]string

func (s stemmer) stem(t token) string {
	if t.kind == ideograph || t.kind == pair {
		return t.text
	}
	stem, ok := s[t.text]
	if !ok {
		env := snowballstem.NewEnv(t.text)
		english.Stem(env)
		stem = env.Current()
		s[t.text] = stem
	}
	return stem
}

var stopWords = sync.OnceValue(func() analysis.TokenMap {
	words := analysis.NewTokenMap()
	_ = words.LoadBytes(en.EnglishStopWords) // reading from memory cannot fail
	return words
})

func (t token) isStopWord() bool { return stopWords()[t.text] }

// clip cuts s to at most n bytes, between runes.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
