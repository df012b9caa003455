package search

import (
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const excerptBytes = 8 << 10 // of a body's text that is kept for snippets

// excerpt is the start of a body, without code blocks and Markdown's marks.
func excerpt(body string) string {
	var prose strings.Builder
	inCode := false
	for line := range strings.Lines(body) {
		if isFence(line) {
			inCode = !inCode
		} else if !inCode && prose.Len() < excerptBytes {
			prose.WriteString(strings.TrimLeft(line, "#>-*+|: \t"))
		}
	}
	return clip(oneLine(strings.NewReplacer("**", "", "`", "", "|", " ").Replace(prose.String())), excerptBytes)
}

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
