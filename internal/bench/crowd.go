package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/skill"
)

const skillsPerRepo = 1000

// A crowd makes any number of skills out of a few, and queries for them.
type crowd struct {
	origin    string
	seeds     []seed
	sentences []string
}

type seed struct{ Name, Description, Body string }

// newCrowd starts from the corpus's skills, or without it from made-up words.
func newCrowd() (*crowd, error) {
	corpus := os.Getenv("SKILLPKG_CORPUS")
	if corpus == "" {
		return madeUpCrowd(), nil
	}
	seeds, err := readLines[seed](filepath.Join(corpus, "search", "skills.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	c := &crowd{origin: "the corpus's skills", seeds: seeds}
	queries, err := readLines[struct{ Text string }](filepath.Join(corpus, "search", "queries.jsonl"))
	for _, q := range queries {
		c.sentences = append(c.sentences, q.Text)
	}
	return c, err
}

func madeUpCrowd() *crowd {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 8, 50_000)
	words := func(n int) string {
		var text []byte
		for range n {
			for w := zipf.Uint64() + 60; w > 0; w /= 60 {
				text = append(text, "bdfgklmnprst"[w%12], "aeiou"[w%60/12])
			}
			text = append(text, ' ')
		}
		return strings.TrimSpace(string(text))
	}
	c := &crowd{origin: "made-up words"}
	for range 2000 {
		c.seeds, c.sentences = append(c.seeds, seed{words(2), words(40), words(900)}), append(c.sentences, words(30))
	}
	return c
}

func readLines[T any](path string) (list []T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var r io.Reader = f
	if filepath.Ext(path) == ".gz" {
		if r, err = gzip.NewReader(f); err != nil {
			return nil, err
		}
	}
	for lines := json.NewDecoder(r); lines.More(); {
		var v T
		if err := lines.Decode(&v); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		list = append(list, v)
	}
	return list, nil
}

// respell changes other words in each round, so that the vocabulary grows as in a real registry.
func respell(text string, round int) string {
	words := strings.Split(text, " ")
	for i, w := range words {
		if round == 0 || len(w) <= 5 {
			continue
		}
		if sum := crc32.Update(uint32(round), crc32.IEEETable, []byte(w)); sum%16 == 0 {
			words[i] = w + string([]byte{'a' + byte(sum>>8%26), 'a' + byte(sum>>16%26)})
		}
	}
	return strings.Join(words, " ")
}

// history returns a repository of the skills from first up to end. One in ten
// needs another, and each tag after the first changes one in ten.
func (c *crowd) history(first, end, versions int) []rig.Commit {
	commits := make([]rig.Commit, versions)
	for v := range commits {
		commits[v] = rig.Commit{Tag: fmt.Sprintf("v1.%d.0", v), Files: map[string]string{}}
	}
	var base string
	for i := first; i < end; i++ {
		s, round := c.seeds[i%len(c.seeds)], i/len(c.seeds)
		stem, err := skill.NormalizeName(s.Name)
		if err != nil || len(stem) > 40 {
			stem = "skill"
		}
		name := fmt.Sprintf("%s-%d", stem, i)
		description, _ := json.Marshal(respell(s.Description, round)) // a string always encodes, and JSON is YAML
		doc := fmt.Sprintf("---\nname: %s\ndescription: %s\nlicense: %s\n---\n%s\n",
			name, description, []string{"MIT", "Apache-2.0", "ISC"}[i%3], respell(s.Body, round))
		config := fmt.Sprintf("category = %q\n[dependencies]\n", []string{"retrieval", "analysis", "transaction", "generation"}[i%4])
		if i == first {
			base = name
		} else if i%10 == 0 {
			config += fmt.Sprintf("%q = \"^1\"\n", base)
		}
		folder := "skills/" + name + "/"
		commits[0].Files[folder+"SKILL.md"], commits[0].Files[folder+"skill.toml"] = doc, config
		for v := 1; v < versions; v++ {
			if (i+v)%10 == 0 {
				commits[v].Files[folder+"SKILL.md"] = fmt.Sprintf("%s\nRevision %d.\n", doc, v)
			}
		}
	}
	return commits
}

// keywords returns queries of one to three words from descriptions.
func (c *crowd) keywords(n int) (queries []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(queries) < n {
		if words := strings.Fields(c.seeds[random.IntN(len(c.seeds))].Description); len(words) > 0 {
			from := random.IntN(len(words))
			text := []rune(strings.Join(words[from:min(from+1+random.IntN(3), len(words))], " "))
			queries = append(queries, string(text[:min(len(text), 40)]))
		}
	}
	return queries
}
