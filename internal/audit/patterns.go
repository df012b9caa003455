package audit

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/finding"
)

const (
	fetchers    = `(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)`
	credentials = `(?:\.ssh[/\\](?:id_\w+(?:\.pub)?|\*)|\.aws[/\\]credentials|\.netrc|\.git-credentials|[~}e]/\.(?:npmrc|pypirc)|\.docker/config\.json|\.kube/config|` +
		`\.config/(?:gh/hosts\.yml|gcloud)|\.gnupg|\.claude/\.credentials|\.codex/auth\.json|/etc/shadow|login\.keychain)`
	secrets = `\b(?:(?:AKIA|ASIA)[A-Z2-7]{16}\b|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}|xox[abpr]-\d[A-Za-z0-9-]{20,}|` +
		`sk-(?:ant|proj)-[\w-]{40,}|[sr]k_live_[A-Za-z0-9]{24,}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z]{34}\b)|` +
		`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*[A-Za-z0-9+/]{40,}`
)

var (
	pipedDownload = lazy(`(?i)\b` + fetchers + `(?:\.exe)?\s(?:[^|\n]|\\\n)*(?:\|\s*(?:tee|base64|gunzip)\b[^|\n]*)?\|[\s\\]*(?:sudo\s+(?:-\S+\s+)*)?(?:env\s+)?(?:\w+=\S*\s+)*(?:[/\w]*/)?` +
		"(?:(?:ba|z|da|k)?sh\\b|iex\\b|invoke-expression|pwsh|(?:python3?|node|perl|ruby)(?:\\s+-)?\\s*(?:$|[`\"';)]))|" +
		`(?:\b(?:ba|z)?sh\s+(?:-\w+\s+)*|\b(?:eval|source)\s+)["']?[$<]\(\s*` + fetchers + `\s|\b(?:iex|invoke-expression)\b.*(?:downloadstring|\b` + fetchers + `\b)`)
	credentialFile = lazy(`(?i)` + credentials)
	reading        = lazy(`(?i)\b(?:cat|less|head|tail|base64|cp|scp|tar|zip|curl|grep|get-content|read|open|readfile(?:sync)?|read_text|send|upload|print|copy|include)\b`)
	secret         = lazy(secrets)
	// Excerpts also hide what merely stands where a secret would.
	maskable = lazy(secrets + `|(?i:bearer\s+|(?:token|secret|password|key)["']?\s*[=:]\s*["']?)[\w.+/-]{12,}|://[^\s/:@]+:[^\s/@]+@`)
)

// A pattern is a rule that looks only at the lines that hold one of its cues,
// since a search for bytes is a hundred times as quick as a regular expression.
type pattern struct {
	cues  []string
	cased bool // the cues are not in lower case
	match func(lines string) (Span, bool)
}

func patterns() []pattern {
	return []pattern{
		{cues: []string{"curl", "wget", "iwr ", "irm ", "invoke-", "downloadstring"}, match: matchDownload},
		{cues: []string{".ssh", ".aws", ".netrc", ".git-cred", ".npmrc", ".pypirc", ".docker/", ".kube/", ".config/g", ".gnupg", ".credentials", ".codex/", "/etc/shadow", ".keychain"}, match: matchCredentials},
		{cues: []string{"AKIA", "ASIA", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "k-ant-", "k-proj-", "_live_", "AIza", "npm_", "hf_", "PRIVATE KEY"}, cased: true, match: matchSecret},
	}
}

func matchDownload(lines string) (Span, bool) {
	if !strings.ContainsAny(lines, "|(") {
		return Span{}, false
	}
	return first(pipedDownload(), lines, DownloadToShell, func(string) bool { return true })
}

func matchCredentials(lines string) (Span, bool) {
	s, ok := first(credentialFile(), lines, CredentialRead, func(name string) bool { return !strings.HasSuffix(name, ".pub") })
	if ok && !reading().MatchString(lines) {
		s.Rule, s.Level = CredentialPath, finding.Note
	}
	return s, ok
}

func matchSecret(lines string) (Span, bool) {
	return first(secret(), lines, Secret, func(token string) bool {
		token = strings.ToLower(token)
		return !slices.ContainsFunc([]string{"example", "xxxxx", "your", "000000", "123456", "abcdef"}, func(filler string) bool { return strings.Contains(token, filler) })
	})
}

func first(re *regexp.Regexp, lines, rule string, counts func(string) bool) (Span, bool) {
	for _, m := range re.FindAllStringIndex(lines, -1) {
		if counts(lines[m[0]:m[1]]) {
			return Span{m[0], m[1], rule, finding.Warning}, true
		}
	}
	return Span{}, false
}

// patternSpans may yield a span once for each cue in its lines.
func patternSpans(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		lower := lowerASCII(text)
		for _, p := range patterns() {
			haystack := lower
			if p.cased {
				haystack = text
			}
			for _, cue := range p.cues {
				for at := 0; ; {
					n := strings.Index(haystack[at:], cue)
					if n < 0 {
						break
					}
					start := lineStart(text, at+n)
					at = statementEnd(text, at+n)
					if s, ok := p.match(text[start:at]); ok && !yield(Span{start + s.Start, start + s.End, s.Rule, s.Level}) {
						return
					}
				}
			}
		}
	}
}

// statementEnd goes on past lines that end in a backslash, a pipe or a key's header.
func statementEnd(text string, at int) int {
	for {
		end := lineEnd(text, at)
		line := strings.TrimSpace(text[at:end])
		isPipe := strings.HasSuffix(line, "|") && !strings.HasPrefix(text[lineStart(text, end):], "|") // and no table's row
		if end == len(text) || !isPipe && !strings.HasSuffix(line, `\`) && !strings.HasSuffix(line, "-----") {
			return end
		}
		at = end + 1
	}
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	b := []byte(text)
	for i, c := range b {
		if c-'A' < 26 {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}
