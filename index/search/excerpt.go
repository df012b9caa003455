package search

import (
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const excerptBytes = 8 << 10 // of a body's text that is kept for snippets

// excerpt is the start of a body, without code blocks and Markdown's marks.
func excerpt(body string) string {
	var prose strings.Builder
	var inCode, afterHeading bool
	for line := range strings.Lines(body) {
		if isFence(line) {
			inCode = !inCode
		} else if words := strings.TrimLeft(line, "#>-*+|: \t\r\n"); !inCode && words != "" && prose.Len() < excerptBytes {
			heading := line[0] == '#'
			if (heading || afterHeading) && prose.Len() > 0 {
				prose.WriteString(" · ") // or a heading runs into the sentences around it
			}
			prose.WriteString(words)
			afterHeading = heading
		}
	}
	text := strings.NewReplacer("**", "", "`", "", "|", " ").Replace(prose.String())
	return clip(oneLine(markdownLink().ReplaceAllString(text, "$1")), excerptBytes)
}

var markdownLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^\[\]\n]*)\]\([^()\s]*\)`) })

// Excerpts are most of the index, and so of the memory that it maps. zstd packs
// them far tighter than bleve's own snappy. With these options the constructors
// cannot fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(excerptBytes))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

func pack(text string) string { return string(packer().EncodeAll([]byte(text), nil)) }

func unpack(packed string) (string, error) {
	text, err := unpacker().DecodeAll([]byte(packed), nil)
	return string(text), err
}
