// Package audit looks through a skill's files for text that hides from a
// reviewer, and for a few risky habits. Finding nothing proves nothing.
package audit

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/text"
)

// The rules.
const (
	UnicodeTags        = "unicode-tags"
	VariationSelectors = "variation-selectors"
	BidiOverride       = "bidi-override"
	BidiControl        = "bidi-control"
	ZeroWidth          = "zero-width"
	HiddenInstruction  = "hidden-instruction"
	HiddenComment      = "hidden-comment"
	DownloadToShell    = "download-to-shell"
	CredentialRead     = "credential-read" //nolint:gosec // a rule's name
	CredentialPath     = "credential-path" //nolint:gosec // a rule's name
	Secret             = "secret"
	NotScanned         = "not-scanned"
)

func describe(rule string) string {
	return map[string]string{
		UnicodeTags:        "invisible tag characters spell out text",
		VariationSelectors: "variation selectors carry hidden data",
		BidiOverride:       "a direction override shows text in another order than it is read",
		BidiControl:        "direction controls in a file with no right-to-left text",
		ZeroWidth:          "invisible characters",
		HiddenInstruction:  "an instruction that the rendered page does not show",
		HiddenComment:      "text that the rendered page does not show",
		DownloadToShell:    "a download is run without being checked",
		CredentialRead:     "a file of credentials is read",
		CredentialPath:     "a file of credentials is named",
		Secret:             "what looks like a real key or token",
	}[rule]
}

// maxPerRule bounds a file's findings of one rule and level. One more stands for the rest.
const maxPerRule = 50

// File returns the findings in one file, whose path in its skill is name.
func File(name string, data []byte) ([]finding.Finding, error) {
	if text.IsBinary(name, data) {
		return nil, nil
	}
	source, err := text.View(data)
	if err != nil {
		return nil, err
	}
	all := append(hiddenIn(name, data, source), report(name, source, patternSpans(source))...)
	if text.IsMarkdown(name) {
		all = append(all, report(name, source, Comments(source))...)
	}
	finding.Sort(all)
	return all, nil
}

// hiddenIn reports the hidden characters of data, whose text is source.
func hiddenIn(name string, data []byte, source string) []finding.Finding {
	all := report(name, source, HiddenCharacters([]byte(source)))
	if text.IsUTF16(data) && utf8.Valid(data[2:]) {
		// Two bytes in front must not disguise UTF-8, which is how many tools will read it.
		all = append(all, report(name, string(data), HiddenCharacters(data))...)
	}
	return all
}

// Read is File for content that is not in memory yet. It loads no binary file.
func Read(f artifact.File, content io.Reader) ([]finding.Finding, error) {
	data, err := text.ReadForScan(f.Path, f.Size, content)
	if err != nil {
		return nil, err
	}
	return File(f.Path, data)
}

// Fingerprint names what a rule found, so that a waiver ends when the content changes.
func Fingerprint(rule, where, content string) string {
	sum := sha256.New()
	w := bufio.NewWriter(sum) // which spares a copy of content, perhaps a whole file
	_, _ = w.WriteString(where + "\x00")
	_, _ = w.WriteString(content)
	_ = w.Flush() // a hash takes everything
	return rule + ":" + artifact.Sum(sum).Hex()[:32]
}

// A stretch is a span with the whole lines that it touches.
type stretch struct {
	Span
	from, to int
	rest     bool // it stands for all later ones too
}

// report makes one finding for each line, rule and level.
func report(name, source string, spans iter.Seq[Span]) []finding.Finding {
	kinds := map[Span][]stretch{}
	for s := range spans {
		kind := Span{Rule: s.Rule, Level: s.Level}
		kept := kinds[kind]
		if len(kept) > maxPerRule || slices.ContainsFunc(kept, func(o stretch) bool { return o.from <= s.Start && s.End <= o.to }) {
			continue
		}
		kinds[kind] = append(kept, stretch{s, lineStart(source, s.Start), lineEnd(source, s.End), len(kept) == maxPerRule})
	}
	var all []finding.Finding
	for _, kept := range kinds {
		for _, s := range kept {
			content, message := source[s.from:s.to], describe(s.Rule)
			if s.rest {
				content, message = source, message+", here and perhaps further on"
			}
			all = append(all, finding.Finding{
				Rule: s.Rule, Level: s.Level, Message: message, File: name,
				Line:        1 + strings.Count(source[:s.Start], "\n"),
				Excerpt:     excerpt(source[s.from:s.to], s.Start-s.from),
				Fingerprint: Fingerprint(s.Rule, name, content),
			})
		}
	}
	slices.SortStableFunc(all, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Level, b.Level))
	})
	return all
}
