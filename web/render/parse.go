package render

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	maxMarkdown = 512 << 10
	maxOutput   = 4 << 20
	parseTime   = 2 * time.Second

	maxNesting    = 64
	maxDelimiters = 4_000   // of emphasis, in a paragraph: matching them is quadratic
	maxCells      = 100_000 // short rows are padded, so a small text can ask for billions
	maxReopened   = 500_000
)

// overLimit is the panic that leaves goldmark, which has no other way to be stopped.
type overLimit struct{}

func limit(exceeded bool) {
	if exceeded {
		panic(overLimit{})
	}
}

var gfm = sync.OnceValue(func() parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, b := range blocks {
		if b.Value == parser.NewHTMLBlockParser() {
			blocks[i].Value = knownBlocks{parser.NewHTMLBlockParser()}
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(append(parser.DefaultInlineParsers(),
			util.Prioritized(clock{}, -1),
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
			util.Prioritized(extension.NewLinkifyParser(), 999))...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(),
			util.Prioritized(cellCounter{}, 199),
			util.Prioritized(extension.NewTableParagraphTransformer(), 200))...),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

func parse(source []byte) ast.Node {
	b := &budget{Context: parser.NewContext(), deadline: time.Now().Add(parseTime)}
	return gfm().Parse(text.NewReader(source), parser.WithContext(b))
}

// knownBlocks starts an HTML block only at a comment or a known element, so
// that what stands between an agent's tags is still Markdown.
type knownBlocks struct{ parser.BlockParser }

func (k knownBlocks) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if line = bytes.TrimLeft(line, " \t"); !bytes.HasPrefix(line, []byte("<!--")) && elements[tagName(line)] != block {
		return nil, parser.NoChildren
	}
	return k.BlockParser.Open(parent, reader, pc)
}

// A budget watches a parse through the calls that goldmark makes as it goes.
type budget struct {
	parser.Context
	deadline                 time.Time
	calls, delimiters, cells int
}

func (b *budget) tick() {
	b.calls++
	limit(b.calls%16 == 0 && time.Now().After(b.deadline))
}

func (b *budget) AddReference(r parser.Reference) {
	b.tick()
	b.Context.AddReference(r)
}

func (b *budget) SetOpenedBlocks(blocks []parser.Block) {
	b.tick()
	limit(len(blocks) > maxNesting)
	b.Context.SetOpenedBlocks(blocks)
}

func (b *budget) PushDelimiter(d *parser.Delimiter) {
	if b.LastDelimiter() == nil {
		b.delimiters = 0
	}
	b.delimiters++
	limit(b.delimiters > maxDelimiters)
	b.Context.PushDelimiter(d)
}

// clock is an inline parser that only looks at the time.
type clock struct{}

func (clock) Trigger() []byte { return []byte(" ![]`<*_~(") }

func (clock) Parse(_ ast.Node, _ text.Reader, pc parser.Context) ast.Node {
	pc.(*budget).tick()
	return nil
}

// cellCounter sees each paragraph before it may become a table.
type cellCounter struct{}

func (cellCounter) Transform(n *ast.Paragraph, reader text.Reader, pc parser.Context) {
	b, columns := pc.(*budget), 0
	for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		if row := line.Value(reader.Source()); len(bytes.Trim(row, "|-: \t\n")) == 0 {
			columns = max(columns, bytes.Count(row, []byte("|")))
		}
	}
	b.cells += columns * n.Lines().Len()
	limit(b.cells > maxCells)
}

// A cappedBuffer ends a rendering that grows too much, as when many links use one long definition.
type cappedBuffer struct{ text strings.Builder }

func (c *cappedBuffer) Write(p []byte) (int, error) {
	limit(c.text.Len()+len(p) > maxOutput)
	return c.text.Write(p)
}
