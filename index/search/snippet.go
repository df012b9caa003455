package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	snippetBytes = 240
	leadBytes    = 60 // before the first highlight, in a snippet from mid-text
)

// oneLine makes each run of spaces and control characters one space.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(s, " "), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// snippet shows the description, unless only the body has the query's words.
func (p *parsedQuery) snippet(description, body string) Snippet {
	text := oneLine(clip(description, excerptBytes))
	marks := p.marks(text)
	if len(marks) == 0 {
		if marks = p.marks(body); len(marks) > 0 {
			text = body
		}
	}
	window := bestWindow(text, marks)
	var s Snippet
	if window.Start > 0 {
		s.Text = "…"
	}
	shift := len(s.Text) - window.Start
	s.Text += text[window.Start:window.End]
	if window.End < len(text) {
		s.Text += "…"
	}
	for _, m := range marks {
		if m.Start < window.Start || m.End > window.End {
			continue
		}
		r := Range{m.Start + shift, m.End + shift}
		if last := len(s.Highlights) - 1; last >= 0 && r.Start <= s.Highlights[last].End {
			s.Highlights[last].End = max(s.Highlights[last].End, r.End)
		} else {
			s.Highlights = append(s.Highlights, r)
		}
	}
	return s
}

// A mark is a place where a term of the query stands.
type mark struct {
	Range
	term int
}

func (p *parsedQuery) marks(text string) []mark {
	if len(p.terms) == 0 {
		return nil
	}
	// A lone character of a longer Chinese query is too weak a match to show.
	hasPairs := slices.ContainsFunc(p.terms, func(t *term) bool { return t.kind == pair })
	var marks []mark
	hasStem := func(t token, stem string) bool {
		// Stemming is slow, and changes little but a word's end.
		return stem != "" && t.text[0] == stem[0] && strings.HasPrefix(t.text, stem[:max(len(stem)-2, 1)]) && p.stems.stem(t) == stem
	}
	for t := range tokens(text) {
		if t.kind == ideograph && hasPairs {
			continue
		}
		for i, want := range p.terms {
			if (hasStem(t, want.stem) || hasStem(t, want.correctStem) || want.unfinished && strings.HasPrefix(t.text, want.text)) && !t.isStopWord() {
				marks = append(marks, mark{t.Range, i})
				break
			}
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.Start, b.Start) })
	return marks
}

// bestWindow finds the first passage with the most different terms.
func bestWindow(text string, marks []mark) Range {
	distinct := func(marks []mark, end int) (count int) {
		var seen [maxTerms]bool
		for _, m := range marks {
			if m.End > end {
				break
			} else if !seen[m.term] {
				seen[m.term] = true
				count++
			}
		}
		return count
	}
	start, most := 0, distinct(marks, snippetBytes)
	for i, m := range marks {
		from := max(m.Start-leadBytes, 0)
		if n := distinct(marks[i:], from+snippetBytes); n > most {
			for !utf8.RuneStart(text[from]) {
				from++
			}
			start, most = from+strings.IndexByte(text[from:m.Start], ' ')+1, n
		}
	}
	end := start + len(clip(text[start:], snippetBytes))
	// End between words, unless there is no space nearby.
	if end < len(text) && text[end] != ' ' {
		if space := strings.LastIndexByte(text[start:end], ' '); space > snippetBytes-leadBytes/2 {
			end = start + space
		}
	}
	return Range{start, end}
}
