package search

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// The facets of a document.
const (
	byNamespace = iota
	byCategory
	byLicense
	bySigned
	byRunsCode
	facetCount
)

// A row is what ranking, filtering and folding need of a document. All rows
// are kept in memory, because a query can match every one.
type row struct {
	name        string
	fingerprint string
	facets      [facetCount]string
	lengths     lengths
}

// lengths counts words.
type lengths struct{ description, body float32 }

// clean removes what separates the columns of a row, and bleve's doc values.
func clean(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, ""), "\x00", "") }

func encodeRow(d Document, descriptionLength, bodyLength int) []byte {
	fingerprint := ""
	if d.Fingerprint != "" {
		sum := sha256.Sum256([]byte(d.Fingerprint))
		fingerprint = base64.RawStdEncoding.EncodeToString(sum[:18])
	}
	return fmt.Appendf(nil, "%s\x00%s\x00%s\x00%s\x00%t\x00%t\x00%d\x00%d", d.Name, fingerprint,
		clean(d.Category), clean(d.License), d.Signed, d.RunsCode, descriptionLength, bodyLength)
}

func decodeRow(encoded string) row {
	next := func() (column string) {
		column, encoded, _ = strings.Cut(encoded, "\x00")
		return column
	}
	number := func() float32 {
		n, _ := strconv.Atoi(next()) // encodeRow wrote it, and Open checked the file
		return float32(n)
	}
	r := row{name: next(), fingerprint: next()}
	namespace, _, _ := strings.Cut(r.name, "/")
	r.facets = [facetCount]string{namespace, next(), next(), next(), next()}
	r.lengths = lengths{number(), number()}
	return r
}

func readRows(seg segment.Segment) ([]row, error) {
	rows := make([]row, seg.Count())
	fields := []string{rowField}
	var state segment.DocVisitState
	var r *row
	var visit index.DocValueVisitor = func(_ string, value []byte) { *r = decodeRow(string(value)) }
	for i := range rows {
		r = &rows[i]
		var err error
		if state, err = seg.(segment.DocValueVisitable).VisitDocValues(uint64(i), fields, visit, state); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// A view lays out one snapshot of the index for scoring. It numbers documents
// through the segments in order, deleted ones too, and never changes.
type view struct {
	snapshot *scorch.IndexSnapshot
	segments []viewSegment
	docs     []doc
	values   [facetCount]numbering
	firsts   []int32   // the first live document of each set of copies
	scratch  sync.Pool // of *[]cell, one cell a document
}

type viewSegment struct {
	*scorch.SegmentSnapshot
	base int32 // the number of its first document
	rows []row
}

type doc struct {
	row      *row // nil if deleted
	values   [facetCount]int32
	nextCopy int32 // or none
	lengths  lengths
}

const none = -1

// A numbering gives small numbers to the values of a facet.
type numbering struct {
	numbers map[string]int32
	values  []string
}

func (n *numbering) add(value string) int32 {
	number, ok := n.numbers[value]
	if !ok {
		number = int32(len(n.values))
		n.numbers[value] = number
		n.values = append(n.values, value)
	}
	return number
}

// newView reads only the segments that previous, which may be nil, lacks.
func newView(snapshot *scorch.IndexSnapshot, previous *view) (*view, error) {
	known := map[uint64][]row{}
	if previous != nil {
		for _, seg := range previous.segments {
			known[seg.Id()] = seg.rows
		}
	}
	v := &view{snapshot: snapshot}
	size := 0
	for _, seg := range snapshot.Segments() {
		rows, ok := known[seg.Id()]
		if !ok {
			var err error
			if rows, err = readRows(seg.Segment()); err != nil {
				return nil, err
			}
		}
		v.segments = append(v.segments, viewSegment{seg, int32(size), rows})
		size += len(rows)
	}
	v.docs = make([]doc, size)
	v.scratch.New = func() any { return new(make([]cell, size)) }
	for f := range v.values {
		v.values[f].numbers = map[string]int32{}
	}
	lastCopy := make(map[string]int32, size)
	for _, seg := range v.segments {
		for i := range seg.rows {
			if deleted := seg.Deleted(); deleted != nil && deleted.ContainsInt(i) {
				continue
			}
			n, r := seg.base+int32(i), &seg.rows[i]
			v.docs[n] = doc{row: r, nextCopy: none, lengths: r.lengths}
			for f, value := range r.facets {
				v.docs[n].values[f] = v.values[f].add(value)
			}
			if last, ok := lastCopy[r.fingerprint]; ok && r.fingerprint != "" {
				v.docs[last].nextCopy = n
			} else {
				v.firsts = append(v.firsts, n)
			}
			lastCopy[r.fingerprint] = n
		}
	}
	return v, nil
}

// stored returns the stored fields of document n.
func (v *view) stored(n int32) (map[string]string, error) {
	i := len(v.segments) - 1
	for v.segments[i].base > n {
		i--
	}
	fields := map[string]string{}
	err := v.segments[i].VisitDocument(uint64(n-v.segments[i].base), func(field string, _ byte, value []byte, _ []uint64) bool {
		fields[field] = string(value)
		return true
	})
	return fields, err
}

// postings visits the documents, deleted ones too, that hold term in field.
func (v *view) postings(field, term string, visit func(n int32, t tally)) error {
	var list segment.PostingsList
	var it segment.PostingsIterator
	for _, seg := range v.segments {
		dict, err := seg.Segment().Dictionary(field)
		if err != nil {
			return err
		}
		if list, err = dict.PostingsList([]byte(term), nil, list); err != nil {
			return err
		}
		it = list.Iterator(true, false, false, it)
		for {
			p, err := it.Next()
			if err != nil {
				return err
			} else if p == nil {
				break
			}
			visit(seg.base+int32(p.Number()), tally(p.Frequency()))
		}
	}
	return nil
}

// drain reads a dictionary to its end and closes it.
func drain(dict index.FieldDict, err error) ([]index.DictEntry, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = dict.Close() }()
	var entries []index.DictEntry
	for {
		entry, err := dict.Next()
		if entry == nil || err != nil {
			return entries, err
		}
		entries = append(entries, *entry)
	}
}
