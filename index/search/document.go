package search

import (
	"strings"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// The fields of a bleve document.
const (
	stemsField       = "stems"       // every part's stems
	wordsField       = "words"       // words as written, outside the body: for prefixes and typos
	phrasesField     = "phrases"     // whole names; pairs of stems and short prefixes outside the body
	rowField         = "row"         // an encoded row, as a doc value
	versionField     = "version"     // stored
	descriptionField = "description" // stored
	excerptField     = "excerpt"     // stored, for snippets
)

// A tally counts a term in each part of a document. It is stored as the term's
// frequency, so that BM25F reads one posting list for a term and not one a part.
type tally uint32

// A part is a range of a tally's bits.
type part struct{ shift, most tally }

var (
	inBody        = part{0, 63}
	inDescription = part{6, 7}
	inKeywords    = part{9, 1}
	inName        = part{10, 1}
	inLabels      = part{11, 1} // namespace and category, which many skills share
)

func (t tally) count(p part) tally { return t >> p.shift & p.most }

// A termField is a bleve field whose terms are already counted.
type termField struct {
	*document.TextField
	terms index.TokenFrequencies
}

func newTermField(name string) termField {
	return termField{document.NewTextFieldWithIndexingOptions(name, nil, nil, index.IndexField), index.TokenFrequencies{}}
}

func (termField) Analyze()                                           {}
func (termField) AnalyzedLength() int                                { return 1 }
func (f termField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.terms }

func (f termField) add(term string, p part) {
	entry := f.terms[term]
	if entry == nil {
		entry = &index.TokenFreq{}
		f.terms[term] = entry
	}
	if t := tally(entry.Frequency()); t.count(p) < p.most {
		entry.SetFrequency(int(t + 1<<p.shift))
	}
}

// analyze turns a skill into the document that bleve stores.
func analyze(d Document, s stemmer) (*document.Document, error) {
	namespace, name, _ := strings.Cut(d.Name, "/")
	if namespace == "" || name == "" || clean(d.Name) != d.Name {
		return nil, fault.Invalid.New("cannot index %q for search: the name is not namespace/name", d.Name)
	}
	stems, words, phrases := newTermField(stemsField), newTermField(wordsField), newTermField(phrasesField)
	add := func(text string, p part) (length int) {
		previous := ""
		for t := range tokens(clip(text, MaxBodyBytes)) {
			if t.isStopWord() && p != inName {
				continue
			}
			stem := s.stem(t)
			stems.add(stem, p)
			if p != inBody && t.kind == plainWord && !t.isStopWord() {
				if previous != "" {
					phrases.add(phraseTerm(previous, stem), p)
				}
				previous = stem
			}
			if p != inBody && (t.kind == plainWord || t.kind == variant) {
				words.add(t.text, p)
				for n := 1; n <= min(len(t.text), indexedPrefix); n++ {
					phrases.add(prefixTerm(t.text[:n]), p)
				}
			}
			if t.kind == plainWord || t.kind == ideograph {
				length++
			}
		}
		return length
	}
	body := clip(d.Body, MaxBodyBytes)
	add(namespace, inLabels)
	add(strings.Join(d.Keywords, " "), inKeywords)
	add(d.Category, inLabels)
	add(name, inName)
	// A description is one paragraph, however its lines were wrapped.
	descriptionLength := add(withoutDisclaimers(strings.Join(strings.Fields(d.Description), " ")), inDescription)
	bodyLength := add(withoutDisclaimers(body), inBody)
	phrases.add(exactTerm(name), inName)
	phrases.add(exactTerm(d.Name), inName)

	doc := document.NewDocument(d.Name)
	doc.AddField(stems).AddField(words).AddField(phrases)
	doc.AddField(document.NewTextFieldCustom(rowField, nil, encodeRow(d, descriptionLength, bodyLength), index.IndexField|index.DocValues, nil))
	store := func(field, text string) {
		doc.AddField(document.NewTextFieldWithIndexingOptions(field, nil, []byte(text), index.StoreField))
	}
	store(versionField, d.Version)
	store(descriptionField, d.Description)
	store(excerptField, pack(excerpt(body)))
	return doc, nil
}

// Prefixes of up to this many bytes start too many words to look up one by one.
const indexedPrefix = 2

func prefixTerm(prefix string) string { return prefix + "*" }

func phraseTerm(first, second string) string { return first + " " + second }

// exactTerm is the term for a whole name, whatever stands between its words.
func exactTerm(name string) string {
	return "=" + strings.Map(func(r rune) rune {
		if isWordRune(r) || r == '+' || r == '#' {
			return r
		}
		return -1
	}, fold(name))
}
