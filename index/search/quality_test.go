package search

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

type labelledDoc struct{ ID, Name, Description, Body string }

type labelledQuery struct {
	Text     string
	Relevant []string
}

// heldOut picks the half of the queries that tuning must not look at. It splits
// by answer, so that the halves are about different skills.
func (q labelledQuery) heldOut() bool { return crc32.ChecksumIEEE([]byte(q.Relevant[0]))%2 == 1 }

func readLines[T any](t testing.TB, name string) (list []T) {
	t.Helper()
	f, err := os.Open(testenv.Corpus(t, "search/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	var r io.Reader = f
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			t.Fatal(err)
		}
	}
	for lines := json.NewDecoder(r); lines.More(); {
		var v T
		if err := lines.Decode(&v); err != nil {
			t.Fatal(err)
		}
		list = append(list, v)
	}
	return list
}

// A ranker returns the ids of the ten best documents.
type ranker func(text string) []string

// indexRanker gives documents meaningless namespaces: the baseline sees none.
func indexRanker(t testing.TB, docs []labelledDoc) ranker {
	ids := map[string]string{}
	var put []Document
	for i, d := range docs {
		name := fmt.Sprintf("zq%05d/%s", i, d.Name)
		ids[name] = d.ID
		put = append(put, Document{Name: name, Description: d.Description, Body: d.Body})
	}
	x := open(t, t.TempDir(), put...)
	return func(text string) (top []string) {
		for _, name := range names(find(t, x, Query{Text: text, Limit: 10})) {
			top = append(top, ids[name])
		}
		return top
	}
}

// plainBM25 is the baseline: one field, k1 1.2, b 0.75, no stems or stop words.
func plainBM25(docs []labelledDoc) ranker {
	word := regexp.MustCompile(`[a-z0-9]+`)
	split := func(s string) []string { return word.FindAllString(strings.ToLower(s), -1) }
	counts := map[string]map[int]float64{}
	lengths := make([]float64, len(docs))
	total, mean := float64(len(docs)), 0.0
	for i, d := range docs {
		for _, w := range split(d.Name + " " + d.Description + " " + d.Body) {
			if counts[w] == nil {
				counts[w] = map[int]float64{}
			}
			counts[w][i]++
			lengths[i]++
		}
		mean += lengths[i] / total
	}
	return func(text string) (top []string) {
		scores := map[int]float64{}
		for _, w := range slices.Compact(slices.Sorted(slices.Values(split(text)))) {
			n := float64(len(counts[w]))
			for i, count := range counts[w] {
				scores[i] += math.Log(1+(total-n+0.5)/(n+0.5)) * count * 2.2 / (count + 1.2*(0.25+0.75*lengths[i]/mean))
			}
		}
		order := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		for _, i := range order[:min(10, len(order))] {
			top = append(top, docs[i].ID)
		}
		return top
	}
}

type quality struct{ ndcg, hit1, hit3 float64 }

func measure(rank ranker, queries []labelledQuery) (m quality) {
	share := 1 / float64(len(queries))
	for _, q := range queries {
		var gain, ideal float64
		first := math.MaxInt
		for i, id := range rank(q.Text) {
			if slices.Contains(q.Relevant, id) {
				gain += 1 / math.Log2(float64(i+2))
				first = min(first, i)
			}
		}
		for i := range min(10, len(q.Relevant)) {
			ideal += 1 / math.Log2(float64(i+2))
		}
		m.ndcg += share * gain / ideal
		if first < 1 {
			m.hit1 += share
		}
		if first < 3 {
			m.hit3 += share
		}
	}
	return m
}

func half(queries []labelledQuery, heldOut bool) []labelledQuery {
	return slices.DeleteFunc(slices.Clone(queries), func(q labelledQuery) bool { return q.heldOut() != heldOut })
}

// BenchmarkQuality reports ranking quality on labelled queries, beside plain BM25.
func BenchmarkQuality(b *testing.B) {
	for _, corpus := range []struct {
		docs    string
		queries []string
	}{
		{"skills.jsonl.gz", []string{"queries", "queries-zh"}},
		{"tools.jsonl", []string{"tool-queries"}},
	} {
		docs := readLines[labelledDoc](b, corpus.docs)
		ours, baseline := indexRanker(b, docs), plainBM25(docs)
		for _, set := range corpus.queries {
			all := readLines[labelledQuery](b, set+".jsonl")
			for i, queries := range [][]labelledQuery{all, half(all, false), half(all, true)} {
				b.Run(set+"/"+[]string{"all", "tuning", "held-out"}[i], func(b *testing.B) {
					var got quality
					for b.Loop() {
						got = measure(ours, queries)
					}
					b.ReportMetric(float64(len(queries)), "queries")
					b.ReportMetric(got.ndcg, "nDCG@10")
					b.ReportMetric(got.hit1, "hit@1")
					b.ReportMetric(got.hit3, "hit@3")
					if set != "queries-zh" { // the baseline's tokens ignore Chinese
						plain := measure(baseline, queries)
						b.ReportMetric(plain.ndcg, "bm25-nDCG@10")
						b.ReportMetric(plain.hit1, "bm25-hit@1")
						b.ReportMetric(100*(got.ndcg-plain.ndcg)/(1-plain.ndcg), "%shortfall-closed")
					}
				})
			}
		}
	}
}
