// Package render turns a stranger's text into HTML that is safe to put in a
// page: no script, no style, and nothing loaded from another host.
//
// Past a limit, text is shown plain, after a p.render-note that says so:
// Markdown of more than 512 KiB or two seconds' work, and listings of more than
// 20,000 lines. Highlighting ends after 128 KiB or half a second. A diff shows
// 10,000 lines or 2 MiB, and a graph 500 nodes and 2,000 edges.
//
// The markup has class names only. CodeCSS colours the tokens; the page's style
// sheet does the rest:
//
//	Markdown  h2 to h6 with ids "md-…"; div.table-scroll > table; pre.chroma > code;
//	          span.agent-tag, a tag such as <example>, also .alone on its own line;
//	          a.remote-image; pre.plain, the fallback, which should wrap
//	Raw, Code pre.lines (Code adds .chroma) > span#L1 > a, the number, then the text.
//	          Each span ends in its newline; style :target for the linked line
//	Anywhere  mark.hidden-char, invisible characters spelt out;
//	          mark.hidden-comment, also .warning if it reads as an order; p.render-note
//	Diff      details.diff-file > summary > code.diff-path, span.diff-status,
//	          span.diff-added, span.diff-deleted; div.table-scroll > table.diff with
//	          tr.hunk, tr.ins, tr.del, tr.note and plain rows, of td.num (twice) and td.text
//	Graph     div.graph-scroll > svg.graph > path.edge (also .back, leftwards), and
//	          .node (also .root) > rect, text.name, text.label; the font is 13px monospace
//	Chart     svg.chart > path.bars, path.axis
package render
