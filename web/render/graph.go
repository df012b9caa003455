package render

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"
)

// A Node is a skill in a graph. It shows its Name, and its Label, such as a
// version, below.
type Node struct {
	Name, Label, URL string
	Needs            []string
}

const (
	maxNodes = 500
	maxEdges = 2_000

	cellWidth = 8 // of the 13px font, rounded up
	boxHeight = 44
	rowStep   = 56
	columnGap = 56
	margin    = 8
)

type box struct {
	Node
	name, label         string // as shown
	needs               []*box
	column, x, y, width int
}

// Graph draws what root needs, from left to right, each skill in the column of
// its distance. A name without a node gets a box without a link.
func Graph(root string, nodes []Node) template.HTML {
	boxes, complete := reach(root, nodes)
	w, h := place(boxes)
	var b strings.Builder
	fmt.Fprintf(&b, `<div class="graph-scroll" tabindex="0"><svg class="graph" role="group" aria-label="Dependencies of %s" width="%[2]d" height="%[3]d" viewBox="0 0 %[2]d %[3]d" `+
		`font-family="monospace" font-size="13" fill="currentColor"><g fill="none" stroke="currentColor" aria-hidden="true">`, html.EscapeString(boxes[0].name), w, h)
	for _, from := range boxes {
		for _, to := range from.needs {
			writeEdge(&b, from, to)
		}
	}
	b.WriteString("</g>")
	for _, n := range boxes {
		writeBox(&b, n)
	}
	b.WriteString("</svg></div>")
	if !complete {
		b.WriteString(note("The graph is too large to draw in full. The command skillpkg tree shows all of it."))
	}
	return template.HTML(b.String())
}

// reach returns the boxes breadth first.
func reach(root string, nodes []Node) (boxes []*box, complete bool) {
	known := map[string]Node{}
	for _, n := range nodes {
		known[n.Name] = n
	}
	seen := map[string]*box{}
	namespace, _, _ := strings.Cut(root, "/") // goes without saying
	add := func(name string, column int) {
		n := &box{Node: known[name], column: column}
		var nameCells, labelCells int
		n.name, nameCells = fit(strings.TrimPrefix(name, namespace+"/"), 48)
		n.label, labelCells = fit(n.Label, 48)
		n.width = max(nameCells, labelCells)*cellWidth + 24
		seen[name], boxes = n, append(boxes, n)
	}
	add(root, 0)
	complete = true
	for i, edges := 0, 0; i < len(boxes); i++ {
		from := boxes[i]
		for _, name := range from.Needs {
			if edges == maxEdges || seen[name] == nil && len(boxes) == maxNodes {
				complete = false
				continue
			}
			if seen[name] == nil {
				add(name, from.column+1)
			}
			if to := seen[name]; to != from && !slices.Contains(from.needs, to) {
				from.needs = append(from.needs, to)
				edges++
			}
		}
	}
	return boxes, complete
}

// place starts the columns at the top, so that the root is in view however tall the graph is.
func place(boxes []*box) (width, height int) {
	columns := make([][]*box, boxes[len(boxes)-1].column+1)
	for _, n := range boxes {
		columns[n.column] = append(columns[n.column], n)
	}
	x := margin
	for _, column := range columns {
		widest := slices.MaxFunc(column, func(a, b *box) int { return cmp.Compare(a.width, b.width) }).width
		for row, n := range column {
			n.x, n.y, n.width = x, margin+row*rowStep, widest
		}
		x += widest + columnGap
		height = max(height, len(column)*rowStep)
	}
	return x, height + margin
}

// writeEdge keeps lines in the gaps between the boxes.
func writeEdge(b *strings.Builder, from, to *box) {
	const bend, pointLeft, pointRight = columnGap / 2, "m6-4l-6 4l6 4", "m-6-4l6 4l-6 4"
	x1, y1, x2, y2 := from.x+from.width, from.y+boxHeight/2, to.x+to.width, to.y+boxHeight/2
	switch {
	case to.column > from.column:
		fmt.Fprintf(b, `<path class="edge" d="M%d %dC%d %d %d %d %d %dh6%s"/>`, x1, y1, x1+bend, y1, to.x-bend, y2, to.x-6, y2, pointRight)
	case to.column == from.column:
		fmt.Fprintf(b, `<path class="edge" d="M%d %dC%d %d %d %d %d %dh-6%s"/>`, x1, y1, x1+bend, y1, x2+bend, y2+10, x2+6, y2+10, pointLeft)
	case to.column == from.column-1 && slices.Contains(to.needs, from):
		// Two that need each other share a line, with a head at each end.
		fmt.Fprintf(b, `<path class="edge" d="M%d %d%s"/>`, x2, y2, pointLeft)
	default:
		fmt.Fprintf(b, `<path class="edge back" stroke-dasharray="4 2" d="M%d %dh-12V%dH%dV%dH%d%s"/>`,
			from.x, y1+10, from.y+(boxHeight+rowStep)/2, x2+16, y2+10, x2, pointLeft)
	}
}

func writeBox(b *strings.Builder, n *box) {
	element, attributes := "g", ` role="img"`
	if u := parseURL(n.URL); u != nil && strings.HasPrefix(u.String(), "/") && !strings.HasPrefix(u.String(), "//") {
		element, attributes = "a", attribute("href", u.String())
	}
	class := "node"
	if n.column == 0 {
		class += " root"
	}
	title := strings.TrimSpace(n.name + " " + n.label)
	separator := ", needs "
	for _, to := range n.needs {
		title, separator = title+separator+to.name, ", "
	}
	fmt.Fprintf(b, `<%s class="%s"%s><title>%s</title><rect x="%d" y="%d" width="%d" height="%d" rx="6" fill="transparent" stroke="currentColor"/>`,
		element, class, attributes, escape(title), n.x, n.y, n.width, boxHeight)
	if n.label == "" {
		fmt.Fprintf(b, `<text class="name" x="%d" y="%d">%s</text>`, n.x+12, n.y+26, escape(n.name))
	} else {
		fmt.Fprintf(b, `<text class="name" x="%[1]d" y="%[2]d">%[3]s</text><text class="label" x="%[1]d" y="%[4]d">%[5]s</text>`,
			n.x+12, n.y+18, escape(n.name), n.y+35, escape(n.label))
	}
	b.WriteString("</" + element + ">")
}
