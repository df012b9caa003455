package render

import (
	"fmt"
	"html"
	"html/template"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Chart draws the downloads of each day, oldest first, for up to a year.
func Chart(days []int) template.HTML {
	const step, height = 8, 48
	days = days[max(0, len(days)-366):]
	total, peak := 0, 0
	for _, n := range days {
		total, peak = total+max(n, 0), max(peak, n)
	}
	var bars strings.Builder
	for i, n := range days {
		if n > 0 {
			fmt.Fprintf(&bars, "M%d %dv-%dh%dV%dz", i*step+1, height, max(2, int(float64(n)/float64(peak)*height)), step-2, height)
		}
	}
	summary := count(total, "download") + " in the last " + count(len(days), "day")
	if total > 0 {
		summary += fmt.Sprintf(", at most %d in a day", peak)
	}
	return template.HTML(fmt.Sprintf(`<svg class="chart" role="img" aria-label="%[1]s" viewBox="0 0 %[2]d %[3]d" height="%[3]d" preserveAspectRatio="none" fill="currentColor">`+
		`<title>%[1]s</title><path class="bars" d="%[4]s"/><path class="axis" opacity=".3" d="M0 %[5]dh%[2]dv1H0z"/></svg>`,
		summary, max(len(days), 1)*step, height+1, bars.String(), height))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Badge returns an SVG file for a README.
func Badge(label, value string) []byte {
	const cell, padding = 7, 12
	label, labelCells := fit(label, 64)
	value, valueCells := fit(value, 64)
	left, right := labelCells*cell+padding, valueCells*cell+padding
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s"><title>%[2]s: %[3]s</title>`+
		`<rect width="%[1]d" height="20" rx="3" fill="#17663a"/><path d="M3 0H%[4]dV20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3z" fill="#3b424c"/>`+
		`<g fill="#fff" font-family="ui-monospace,Menlo,Consolas,monospace" font-size="11" text-anchor="middle">`+
		`<text x="%[5]d" y="14">%[2]s</text><text x="%[6]d" y="14">%[3]s</text></g></svg>`,
		left+right, html.EscapeString(label), html.EscapeString(value), left, left/2, left+right/2)
}

// fit cuts text to about limit cells of a monospace font, and counts them. It
// keeps only what can be seen, which XML also allows.
func fit(text string, limit int) (string, int) {
	var b strings.Builder
	cells := 0
	for _, r := range text {
		if !unicode.IsGraphic(r) {
			continue
		}
		if cells >= limit {
			return b.String() + "…", cells + 1
		}
		b.WriteRune(r)
		cells++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells++
		}
	}
	return b.String(), cells
}
