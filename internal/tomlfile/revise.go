package tomlfile

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A part is an item of a list, or a key and its value in an inline table.
type part struct {
	key        string // empty in a list
	meaning    string // the same however the value is spelt
	start, end int    // of the value
}

// revise returns value, laid out as old is. Of a list over several lines and of
// an inline table, it changes only the parts that differ, so that comments and order stay.
func revise(old, value string) string {
	before, after := partsOf(old), partsOf(value)
	switch {
	case len(after) == 0 || old[0] != value[0]:
		return value
	case old[0] == '{' && len(before) > 0:
		return reviseTable(old, value, before, after)
	case old[0] == '[' && strings.Contains(old, "\n"):
		return reviseList(old, value, before, after)
	}
	return value
}

// reviseTable drops the keys that are gone, and adds the new ones after the last.
func reviseTable(old, value string, before, after []part) string {
	var pairs []string // each with the space before it
	at := 1
	for n, was := range before {
		key := old[at:was.start]
		if at = was.end; n > 0 {
			_, key, _ = strings.Cut(key, ",")
		}
		i := slices.IndexFunc(after, func(p part) bool { return strings.EqualFold(p.key, was.key) })
		if i < 0 {
			continue
		}
		text, now := old[was.start:was.end], after[i]
		if now.meaning != was.meaning {
			text = revise(text, value[now.start:now.end])
		}
		pairs, after = append(pairs, key+text), slices.Delete(after, i, i+1)
	}
	for _, now := range after {
		pairs = append(pairs, " "+dotted([]string{now.key})+" = "+value[now.start:now.end])
	}
	return "{" + strings.Join(pairs, ",") + old[at:]
}

// reviseList drops the items that are gone, and adds the new ones after the last.
func reviseList(old, value string, before, after []part) string {
	for line := range strings.Lines(old) {
		if strings.HasPrefix(strings.TrimSpace(line), ",") {
			return value // what follows takes each comma to be on its item's line
		}
	}
	var b strings.Builder
	at, indent := 0, "  "
	for _, was := range before {
		lineStart := strings.LastIndexByte(old[:was.start], '\n') + 1
		leads := strings.TrimSpace(old[lineStart:was.start]) == ""
		if leads {
			indent = old[lineStart:was.start]
		}
		rest, hasComma := strings.CutPrefix(strings.TrimLeft(old[was.end:], " \t"), ",")
		if len(after) > 0 && after[0].meaning == was.meaning {
			if after = after[1:]; !hasComma && len(after) > 0 {
				b.WriteString(old[at:was.end] + ",")
				at = was.end
			}
			continue
		}
		start := was.start
		if rest = strings.TrimLeft(rest, " \t"); leads && (rest[0] == '#' || rest[0] == '\n') {
			start = lineStart // the comment on its line goes with it
			_, rest, _ = strings.Cut(rest, "\n")
		}
		b.WriteString(old[at:start])
		at = len(old) - len(rest)
	}
	list := b.String() + old[at:len(old)-1]
	closing := "]"
	if body := strings.TrimRight(list, " \t"); strings.HasSuffix(body, "\n") {
		list, closing = body[:len(body)-1], list[len(body)-1:]+"]"
	}
	for _, now := range after {
		list += "\n" + indent + value[now.start:now.end] + ","
	}
	return list + closing
}

// partsOf takes a list or an inline table apart. Anything else has no parts.
func partsOf(value string) (parts []part) {
	const lead = "v="
	var p unstable.Parser
	if p.Reset([]byte(lead + value)); !p.NextExpression() {
		return nil
	}
	for it := p.Expression().Value().Children(); it.Next(); {
		node, key := it.Node(), ""
		start, end := int(node.Raw.Offset)-len(lead), endOf(node)-len(lead)
		switch node.Kind {
		case unstable.KeyValue:
			keys := node.Key()
			keys.Next()
			key, node = string(keys.Node().Data), node.Value()
			start = len(value) - len(strings.TrimLeft(value[endOf(keys.Node())-len(lead):], " \t="))
		case unstable.InlineTable:
			end += strings.IndexByte(value[end:], '}') + 1
		case unstable.String:
		default:
			return nil
		}
		parts = append(parts, part{key, meaningOf(node), start, end})
	}
	return parts
}

// endOf returns where a node ends; for an inline table, where its last value does.
func endOf(node *unstable.Node) int {
	end := int(node.Raw.Offset + node.Raw.Length)
	for it := node.Children(); node.Kind == unstable.InlineTable && it.Next(); {
		end = endOf(it.Node())
	}
	return end
}

func meaningOf(node *unstable.Node) string {
	var parts []string
	for it := node.Children(); it.Next(); {
		parts = append(parts, meaningOf(it.Node()))
	}
	if node.Kind == unstable.InlineTable {
		slices.Sort(parts)
	}
	return Quote(string(node.Data)) + "(" + strings.Join(parts, " ") + ")"
}
