package render

import (
	"fmt"
	"html/template"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

const (
	maxHighlight  = 128 << 10
	highlightTime = 500 * time.Millisecond
)

// Code lists a file by numbered lines, highlighted as its name suggests.
func Code(name, text string) template.HTML {
	text = clean(text)
	lexer := lexerFor(path.Base(name))
	if lexer == nil {
		lexer = lexerFor(path.Ext(name))
	}
	return listing("lines chroma", newPainter(text, "span", newHighlighter().marks(lexer, text)))
}

// Only the lexers of well-known languages meet a stranger's text: one that
// loops cannot be stopped. The table also spares chroma's slow search by pattern.
var languages = sync.OnceValue(func() map[string]chroma.Lexer {
	table := map[string]chroma.Lexer{}
	for name := range strings.FieldsSeq(`bash console powershell batch python javascript typescript tsx jsx json yaml toml ini
		xml html css scss markdown go rust c cpp csharp java kotlin swift dart scala ruby php perl lua r sql graphql
		protobuf terraform docker make diff nginx tex elixir solidity`) {
		lexer := lexers.Get(name)
		if lexer == nil {
			continue
		}
		for _, names := range [][]string{lexer.Config().Aliases, lexer.Config().Filenames} {
			for _, key := range names {
				if key = strings.ToLower(strings.TrimPrefix(key, "*")); table[key] == nil {
					table[key] = lexer
				}
			}
		}
	}
	return table
})

// lexerFor takes a language, a file's name or an extension, and may return nil.
func lexerFor(name string) chroma.Lexer {
	name = strings.ToLower(name)
	if lexer := languages()[name]; lexer != nil {
		return lexer
	}
	return languages()["."+name]
}

// A highlighter has one allowance for all the code on a page.
type highlighter struct {
	bytes int
	time  time.Duration
}

func newHighlighter() *highlighter { return &highlighter{maxHighlight, highlightTime} }

func (h *highlighter) marks(lexer chroma.Lexer, text string) []mark {
	if lexer == nil || len(text) > h.bytes || h.time <= 0 {
		return nil
	}
	h.bytes -= len(text)
	start := time.Now()
	defer func() { h.time -= time.Since(start) }()
	next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return nil
	}
	var marks []mark
	at := 0
	for token := next(); token != chroma.EOF && time.Since(start) < h.time; token = next() {
		end := min(len(text), at+len(token.Value))
		if !strings.HasPrefix(token.Value, text[at:end]) {
			break // the lexer changed the text
		}
		if class := tokenClass(token.Type); class != "" && end > at {
			if last := len(marks) - 1; last >= 0 && marks[last].class == class && marks[last].end == at {
				marks[last].end = end
			} else {
				marks = append(marks, mark{at, end, class})
			}
		}
		at = end
	}
	return marks
}

// The palette has chroma's names for the few kinds of token that get a colour.
var palette = []struct{ class, light, dark string }{
	{"k", "#a3245c", "#ff8fb8"},
	{"s", "#17663a", "#8fd9a8"},
	{"m", "#934a00", "#f5b97a"},
	{"c", "#5b6470", "#a0aab8"},
	{"nf", "#6339b8", "#c9b0ff"},
	{"nt", "#0f58a8", "#8cc2ff"},
	{"gd", "#b02020", "#ff9a94"},
}

func tokenClass(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return "k"
	case t.InSubCategory(chroma.String), t == chroma.GenericInserted:
		return "s"
	case t.InSubCategory(chroma.Number), t == chroma.NameConstant:
		return "m"
	case t.InCategory(chroma.Comment), t == chroma.GenericPrompt:
		return "c"
	}
	switch t {
	case chroma.NameFunction, chroma.NameClass, chroma.NameDecorator, chroma.NameBuiltin:
		return "nf"
	case chroma.NameTag, chroma.NameAttribute, chroma.NameVariable, chroma.GenericHeading, chroma.GenericSubheading:
		return "nt"
	case chroma.GenericDeleted:
		return "gd"
	}
	return ""
}

// CodeCSS returns the colours of highlighted code, for light and dark pages.
func CodeCSS() string {
	var light, dark strings.Builder
	for _, p := range palette {
		fmt.Fprintf(&light, ".chroma .%s{color:%s}", p.class, p.light)
		fmt.Fprintf(&dark, ".chroma .%s{color:%s}", p.class, p.dark)
	}
	return light.String() + "\n@media (prefers-color-scheme:dark){" + dark.String() + "}\n"
}
