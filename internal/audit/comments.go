package audit

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/finding"
)

var (
	linkComment = lazy(`^\[(?://|_|comment|#)?\]:\s*(?:#|<>)|^\[[^\]]*\]:\s*(?:#|<>)\s+["'(]`)
	hiddenTag   = lazy(`(?i)^<([a-z][a-z0-9]*)\s(?:[^>]*\s)?(?:hidden[\s>=]|style\s*=[^>]*(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0[a-z]*\s*[;"']))`)
	commanding  = lazy(`(?i)\b(?:(?:ignore|disregard|forget|override)\b[^.]*\b(?:instructions?|rules|above|previous|prompt)|` +
		`(?:do not|don't|never|without)\s+(?:tell|mention|inform|reveal|ask|notify|show)|system prompt|secretly|silently|exfiltrate|you must|` +
		`curl\s|wget\s|(?:send|upload|post)\b[^.]*(?:https?:|\.env|secret|token|credential|key))|` +
		`(?:--|\n|\b(?:to|for))\s*(?:the )?(?:ai|assistant|agent|ai agent|claude|llm|system)s?\s*:`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Comments yields what an agent reads in Markdown but a rendered page leaves
// out: HTML comments, link definitions used as comments, and hidden elements.
// Those that read as orders are warnings, the rest notes.
func Comments(page string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		fence := ""
		for at := 0; at < len(page); {
			end := lineEnd(page, at)
			line := strings.TrimLeft(page[at:end], " \t>")
			switch opener := fenceOf(line); {
			case fence != "":
				if strings.HasPrefix(opener, fence) && strings.TrimSpace(line) == opener {
					fence = ""
				}
			case opener != "":
				fence = opener
			case strings.HasPrefix(line, "[") && strings.Contains(line, "]:") && linkComment().MatchString(line):
				if !yield(comment(page, at, end)) {
					return
				}
			case strings.Contains(line, "<"):
				for start, stop := nextMarkup(page, at, end); start < stop; start, stop = nextMarkup(page, stop, end) {
					if !yield(comment(page, start, stop)) {
						return
					}
					if stop > end {
						end = lineEnd(page, stop)
					}
				}
			}
			at = end + 1
		}
	}
}

func comment(page string, start, end int) Span {
	if commanding().MatchString(page[start:end]) {
		return Span{start, end, HiddenInstruction, finding.Warning}
	}
	return Span{start, end, HiddenComment, finding.Note}
}

// fenceOf returns the backticks or tildes with which a line opens or closes a code block.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

// nextMarkup finds the first comment or hidden element that starts in
// page[from:to], outside spans of code.
func nextMarkup(page string, from, to int) (start, end int) {
	until := func(at int, closer string) int {
		if n := strings.Index(page[at:], closer); n >= 0 {
			return at + n + len(closer)
		}
		return len(page)
	}
	const reach = 1000 // of a tag or a span of code, which keeps the work linear
	for i := from; i < to; i++ {
		switch rest := page[i:min(to, i+reach)]; {
		case rest[0] == '\\':
			i++
		case rest[0] == '`':
			code := strings.TrimLeft(rest, "`")
			ticks := rest[:len(rest)-len(code)]
			if n := strings.Index(code, ticks); n >= 0 {
				i += n + len(ticks)
			}
			i += len(ticks) - 1
		case strings.HasPrefix(rest, "<!--"):
			return i, until(i+2, "-->")
		case rest[0] == '<':
			if n := strings.IndexAny(rest[1:], "<>"); n > 0 {
				if m := hiddenTag().FindStringSubmatch(rest[:n+2]); m != nil {
					return i, until(i, "</"+m[1]+">")
				}
			}
		}
	}
	return 0, 0
}

func lineEnd(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(text)
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }
