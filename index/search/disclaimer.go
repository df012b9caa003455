package search

import (
	"strings"
	"unicode"
)

// disclaimers open a passage about what a skill is not for. They are matched
// in lower case, and those in English as whole words.
var disclaimers = [...]string{
	"do not use", "don't use", "don’t use", "never use", "not to use", "not be used",
	"do not trigger", "don't trigger", "not trigger", "do not invoke", "do not activate",
	"not for", "not intended for", "not meant for", "not suitable for", "not designed for",
	"does not cover", "does not handle", "out of scope",
	"不适用", "不適用", "不适合", "不用于", "不要用于", "不负责", "请勿用于", "不要使用",
	"使用しない", "使わない", "対象外",
}

// withoutDisclaimers drops what text says a skill is not for: the rest of the
// sentence, and the list or section that such a line or heading introduces.
func withoutDisclaimers(text string) string {
	var kept strings.Builder
	kept.Grow(len(text))
	var inCode, inSection, inList bool
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case isFence(line):
			inCode, inList = !inCode, false
		case !inCode && strings.HasPrefix(trimmed, "#"):
			heading := lowerASCII(line)
			start, _ := findDisclaimer(heading)
			// "When to use, and when not to use" holds claims too.
			inSection, inList = start >= 0 && !strings.Contains(heading[:start], "use"), false
		case inList:
			inList = trimmed == "" || isListItem(trimmed) || line[0] == ' '
		}
		if !inSection && !inList {
			inList = keepClaims(&kept, line)
		}
	}
	return kept.String()
}

// keepClaims writes line without its disclaimers, and reports whether it ends
// in one that introduces a list.
func keepClaims(kept *strings.Builder, line string) bool {
	lower := lowerASCII(line)
	opensList := false
	for line != "" {
		n := sentenceEnd(line)
		sentence := line[:n]
		if start, cue := findDisclaimer(lower[:n]); start >= 0 {
			opensList = strings.HasSuffix(strings.TrimRight(sentence, "*_ \r\n"), ":") ||
				strings.HasSuffix(strings.TrimRight(sentence, "*_ \r\n"), "：")
			// Japanese puts the verb last, so the subject stands before the cue.
			if strings.HasSuffix(cue, "ない") || cue == "対象外" {
				start = 0
			}
			sentence = sentence[:start] + " "
		} else if strings.TrimSpace(sentence) != "" {
			opensList = false
		}
		kept.WriteString(sentence)
		line, lower = line[n:], lower[n:]
	}
	return opensList
}

func findDisclaimer(lower string) (start int, cue string) {
	start = -1
	for _, d := range disclaimers {
		i := strings.Index(lower, d)
		if i < 0 || start >= 0 && i >= start {
			continue
		}
		isLetter := func(i int) bool { return 0 <= i && i < len(lower) && 'a' <= lower[i] && lower[i] <= 'z' }
		if !isLetter(i) || !isLetter(i-1) && !isLetter(i+len(d)) {
			start, cue = i, d
		}
	}
	return start, cue
}

// sentenceEnd is the length of the first sentence of s.
func sentenceEnd(s string) int {
	for i, r := range s {
		switch r {
		case '。', '！', '？':
			return i + len("。")
		case '.', '!', '?':
			abbreviated := strings.HasSuffix(s[:i], "e.g") || strings.HasSuffix(s[:i], "i.e")
			if i+1 < len(s) && s[i+1] == ' ' && !abbreviated {
				return i + 1
			}
		}
	}
	return len(s)
}

func isFence(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

func isListItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	switch strings.TrimLeftFunc(marker, unicode.IsDigit) {
	case "-", "*", "+", ".", ")":
		return true
	}
	return false
}

// lowerASCII keeps every byte where it is, which strings.ToLower does not.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c | 0x20
		}
	}
	return string(b)
}
