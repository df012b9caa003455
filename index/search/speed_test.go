package search

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const largeIndex = 100_000

// variation is the i-th of many skills made from the real ones. Each round
// through them respells other words, so that the vocabulary grows as in a real
// registry. One in ten is a copy.
func variation(corpus []labelledDoc, i int) Document {
	d, round := corpus[i%len(corpus)], i/len(corpus)
	respell := func(text string) string {
		words := strings.Split(text, " ")
		for j, w := range words {
			if sum := crc32.Update(uint32(round), crc32.IEEETable, []byte(w)); round > 0 && len(w) > 5 && sum%16 == 0 {
				words[j] = w + string([]byte{'a' + byte(sum>>8%26), 'a' + byte(sum>>16%26)})
			}
		}
		return strings.Join(words, " ")
	}
	fingerprint := fmt.Sprint(i)
	if i%10 == 0 {
		fingerprint = d.ID
	}
	return Document{
		Name: fmt.Sprintf("team%d/%s-%d", i/50, d.Name, i%50), Version: "1.0.0",
		Description: respell(d.Description), Body: respell(d.Body), Fingerprint: fingerprint,
		Category: []string{"retrieval", "analysis", "transaction", "generation", ""}[i%5],
		License:  []string{"MIT", "Apache-2.0", ""}[i%3], Signed: i%4 == 0, RunsCode: i%7 < 2,
	}
}

// reportMemory reports the process's peak resident size, mapped files included,
// where the system tells it.
func reportMemory(b *testing.B) {
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(peak, &kib); err == nil {
		b.ReportMetric(kib/1024, "peak-MiB")
	}
}

// BenchmarkLarge times searches among 100,000 skills. Building the index takes
// minutes: SKILLPKG_SEARCH_INDEX names a folder to keep it in between runs.
// Use -benchtime=1000x or more for a p99 that means something.
func BenchmarkLarge(b *testing.B) {
	corpus := readLines[labelledDoc](b, "skills.jsonl.gz")
	start := time.Now()
	x := open(b, cmp.Or(os.Getenv("SKILLPKG_SEARCH_INDEX"), b.TempDir()))
	for from := int(x.Cursor()); from < largeIndex; from = int(x.Cursor()) {
		var batch []Document
		for i := from; i < min(from+500, largeIndex); i++ {
			batch = append(batch, variation(corpus, i))
		}
		if err := x.Apply(batch, nil, int64(from+len(batch))); err != nil {
			b.Fatal(err)
		}
	}
	find(b, x, Query{})
	b.Logf("ready to search after %v", time.Since(start))

	random := rand.New(rand.NewPCG(1, 2))
	var keywords, prefixes, typos []string
	for range 1000 {
		words := strings.Fields(corpus[random.IntN(len(corpus))].Description)
		from := random.IntN(len(words))
		text := []rune(strings.Join(words[from:min(from+1+random.IntN(3), len(words))], " "))
		text = text[:min(len(text), 40)]
		keywords = append(keywords, string(text))
		prefixes = append(prefixes, string(text[:1+random.IntN(len(text))]))
		text[random.IntN(len(text))] = 'a' + random.Int32N(26)
		typos = append(typos, string(text))
	}
	texts := func(file string) (list []string) {
		for _, q := range readLines[labelledQuery](b, file) {
			list = append(list, q.Text)
		}
		return list
	}
	var someNamespaces []string
	for i := range largeIndex / 50 / 2 {
		someNamespaces = append(someNamespaces, fmt.Sprint("team", 2*i))
	}
	for _, c := range []struct {
		name     string
		texts    []string
		readable []string
	}{
		{"keywords", keywords, nil},
		{"keywords-half-readable", keywords, someNamespaces},
		{"prefixes", prefixes, nil},
		{"typos", typos, nil},
		{"sentences", texts("queries.jsonl"), nil},
		{"chinese", texts("queries-zh.jsonl"), nil},
		{"listing", []string{""}, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			reportLatency(b, func(i int) { find(b, x, Query{Text: c.texts[i%len(c.texts)], Readable: c.readable}) })
		})
	}
	b.Run("update-then-search", func(b *testing.B) {
		reportLatency(b, func(i int) {
			d := variation(corpus, i%largeIndex)
			if err := x.Apply([]Document{d}, nil, largeIndex); err != nil {
				b.Fatal(err)
			}
			find(b, x, Query{Text: d.Name})
		})
	})
}

func reportLatency(b *testing.B, run func(i int)) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		run(len(times))
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	reportMemory(b)
}
