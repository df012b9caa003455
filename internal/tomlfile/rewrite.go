package tomlfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/skillpkg/skillpkg/internal/text"
)

// An Item is one setting of a file: a value, a table of Fields, or a table
// that may be written as a value.
type Item struct {
	Key    []string
	Value  string // as TOML; if empty, a new item gets a [section]
	Fields []Field
}

// A Field is a key of a table, with its value as TOML.
type Field struct{ Key, Value string }

// Rewrite changes a file that holds the items before into one that holds the
// items after. Comments, order, spelling and line ends stay as they were.
func Rewrite(data []byte, before, after []Item) ([]byte, error) {
	source, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += "\n"
	}
	r := &rewriter{source: source, values: map[string]line{}, below: map[string][]line{}, added: map[string]*strings.Builder{}}
	if err := r.parse(); err != nil {
		return nil, err
	}
	old := map[string]Item{}
	for _, item := range before {
		old[id(item.Key)] = item
	}
	for _, item := range after {
		if err := r.change(old[id(item.Key)], item); err != nil {
			return nil, err
		}
		delete(old, id(item.Key))
	}
	for _, item := range old {
		if err := r.remove(item.Key); err != nil {
			return nil, err
		}
	}
	result := r.String()
	if bytes.Contains(data, []byte("\r\n")) {
		result = strings.ReplaceAll(result, "\n", "\r\n")
	}
	return []byte(result), nil
}

// A line is a [header] or a key = value, which may span several lines of text.
type line struct {
	section    []string // the header that it is, or stands under
	start, end int      // whole lines
	value      [2]int   // zero for a header
}

type splice struct {
	start, end int
	text       string
}

type rewriter struct {
	source  string
	values  map[string]line   // by full key
	below   map[string][]line // the lines at or below each table
	splices []splice

	added    map[string]*strings.Builder // new sections
	sections []*strings.Builder
}

func id(key []string) string { return strings.ToLower(strings.Join(key, "\x00")) }

func (r *rewriter) parse() error {
	var p unstable.Parser
	p.Reset([]byte(r.source))
	var section []string
	for p.NextExpression() {
		node := p.Expression()
		var key []string
		start, end := len(r.source), 0
		for it := node.Key(); it.Next(); {
			raw := it.Node().Raw
			key = append(key, string(it.Node().Data))
			start, end = min(start, int(raw.Offset)), int(raw.Offset+raw.Length)
		}
		var l line
		if node.Kind == unstable.KeyValue {
			key = slices.Concat(section, key)
			valueStart := len(r.source) - len(strings.TrimLeft(r.source[end:], " \t="))
			end = int(node.Raw.Offset + node.Raw.Length)
			l.value = [2]int{valueStart, end}
		} else {
			section = key
		}
		l.section = section
		l.start = strings.LastIndexByte(r.source[:start], '\n') + 1
		l.end = end + strings.IndexByte(r.source[end:], '\n') + 1
		if node.Kind == unstable.KeyValue {
			r.values[id(key)] = l
		}
		for n := range len(key) + 1 {
			r.below[id(key[:n])] = append(r.below[id(key[:n])], l)
		}
	}
	return p.Error()
}

func (r *rewriter) change(old, item Item) error {
	if old.Key != nil && old.Value == item.Value && slices.Equal(old.Fields, item.Fields) {
		return nil
	}
	_, isValue := r.values[id(item.Key)]
	if isValue || item.Value != "" && r.below[id(item.Key)] == nil {
		return r.set(item.Key, cmp.Or(item.Value, Inline(item.Fields)))
	}
	for _, f := range item.Fields {
		if !slices.Contains(old.Fields, f) {
			if err := r.set(append(slices.Clip(item.Key), f.Key), f.Value); err != nil {
				return err
			}
		}
	}
	for _, f := range old.Fields {
		if !slices.ContainsFunc(item.Fields, func(g Field) bool { return g.Key == f.Key }) {
			if err := r.remove(append(slices.Clip(item.Key), f.Key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rewriter) set(key []string, value string) error {
	if l, ok := r.values[id(key)]; ok {
		r.splices = append(r.splices, splice{l.value[0], l.value[1], revise(r.source[l.value[0]:l.value[1]], value)})
		return nil
	}
	if err := r.checkNotInline(key); err != nil {
		return err
	}
	table := key[:len(key)-1]
	for _, l := range slices.Backward(r.below[id(table)]) {
		if len(l.section) <= len(table) {
			r.splices = append(r.splices, splice{l.end, l.end, dotted(key[len(l.section):]) + " = " + value + "\n"})
			return nil
		}
	}
	if len(table) == 0 {
		r.splices = append(r.splices, splice{0, 0, dotted(key) + " = " + value + "\n"})
		return nil
	}
	section := r.added[id(table)]
	if section == nil {
		section = new(strings.Builder)
		r.added[id(table)], r.sections = section, append(r.sections, section)
		fmt.Fprintf(section, "\n[%s]\n", dotted(table))
	}
	fmt.Fprintf(section, "%s = %s\n", dotted(key[len(table):]), value)
	return nil
}

func (r *rewriter) remove(key []string) error {
	for _, l := range r.below[id(key)] {
		start := l.start
		if isHeader := l.value == [2]int{}; isHeader && strings.HasSuffix(r.source[:start], "\n\n") {
			start--
		}
		r.splices = append(r.splices, splice{start, l.end, ""})
	}
	return r.checkNotInline(key)
}

func (r *rewriter) checkNotInline(key []string) error {
	for n := 1; n < len(key); n++ {
		if _, ok := r.values[id(key[:n])]; ok {
			return fmt.Errorf("cannot edit inside %s = { … }; write it as a [%[1]s] section", dotted(key[:n]))
		}
	}
	return nil
}

func (r *rewriter) String() string {
	slices.SortStableFunc(r.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var b strings.Builder
	at := 0
	for _, s := range r.splices {
		b.WriteString(r.source[at:s.start])
		b.WriteString(s.text)
		at = s.end
	}
	b.WriteString(r.source[at:])
	for _, section := range r.sections {
		if b.Len() == 0 || strings.HasSuffix(b.String(), "\n\n") {
			b.WriteString(section.String()[1:])
		} else {
			b.WriteString(section.String())
		}
	}
	return b.String()
}
