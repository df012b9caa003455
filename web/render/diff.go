package render

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/internal/diff"
)

const (
	maxDiffLines = 10_000
	maxDiffBytes = 2 << 20
)

// Diff shows each file's changes as a table. Files past the limit are listed without their lines.
func Diff(files []diff.File) template.HTML {
	var b strings.Builder
	lines, size := maxDiffLines, maxDiffBytes
	for _, f := range files {
		status := string(f.Status)
		if f.New != nil && f.New.Executable && (f.Old == nil || !f.Old.Executable) {
			status += ", now executable"
		} else if f.New != nil && f.Old != nil && f.Old.Executable && !f.New.Executable {
			status += ", no longer executable"
		}
		fmt.Fprintf(&b, `<details class="diff-file" open><summary><code class="diff-path">%s</code> <span class="diff-status">%s</span> `+
			`<span class="diff-added">+%d</span> <span class="diff-deleted">−%d</span></summary>`,
			visible(clean(f.Path)), escape(status), f.Additions, f.Deletions)
		n, bytes := measure(f)
		switch {
		case f.Binary:
			b.WriteString(note("This file is binary or very large, so its lines are not compared."))
		case n > lines || bytes > size:
			b.WriteString(note("This change is too large for the page. The command skillpkg diff shows all of it."))
		case n > 0:
			lines, size = lines-n, size-bytes
			writeHunks(&b, f.Hunks)
		}
		b.WriteString("</details>")
	}
	return template.HTML(b.String())
}

func measure(f diff.File) (lines, size int) {
	for _, h := range f.Hunks {
		lines += len(h.Lines)
		for _, line := range h.Lines {
			size += len(line.Text)
		}
	}
	return lines, size
}

func writeHunks(b *strings.Builder, hunks []diff.Hunk) {
	number := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	b.WriteString(`<div class="table-scroll" tabindex="0"><table class="diff">`)
	for _, h := range hunks {
		// The signs stay in the text: colour alone would not tell everyone.
		for _, line := range h.Unified() {
			class := ""
			switch line.Kind {
			case diff.Insert:
				class = ` class="ins"`
			case diff.Delete:
				class = ` class="del"`
			case diff.HunkHeader:
				class = ` class="hunk"`
			case diff.Note:
				class = ` class="note"`
			}
			fmt.Fprintf(b, `<tr%s><td class="num">%s</td><td class="num">%s</td><td class="text">%s</td></tr>`,
				class, number(line.Old), number(line.New), visible(strings.TrimSuffix(clean(line.Text), "\n")))
		}
	}
	b.WriteString("</table></div>")
}
