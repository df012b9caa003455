package diff

import (
	"fmt"
	"strings"
)

// Unified returns the file's part of a diff as git writes it. Each line's text
// has its sign and ends in a newline.
func (f File) Unified() []Line {
	lines := f.Header()
	a, b := quote("a/"+f.Path), quote("b/"+f.Path)
	if f.Old == nil {
		a = "/dev/null"
	} else if f.New == nil {
		b = "/dev/null"
	}
	if f.Binary {
		lines = append(lines, format(Note, "Binary files %s and %s differ", a, b))
	} else if len(f.Hunks) > 0 {
		lines = append(lines, format(FileHeader, "--- %s", a), format(FileHeader, "+++ %s", b))
	}
	for _, h := range f.Hunks {
		lines = append(lines, h.Unified()...)
	}
	return lines
}

// Header returns the lines of Unified that give the file's name, modes and IDs.
func (f File) Header() []Line {
	const none = "0000000000000000000000000000000000000000"
	lines := []Line{format(FileHeader, "diff --git %s %s", quote("a/"+f.Path), quote("b/"+f.Path))}
	add := func(text string, args ...any) { lines = append(lines, format(FileHeader, text, args...)) }
	switch {
	case f.Old == nil:
		add("new file mode %s", f.New.mode())
		add("index %s..%s", none, f.New.ID)
	case f.New == nil:
		add("deleted file mode %s", f.Old.mode())
		add("index %s..%s", f.Old.ID, none)
	case f.Old.Executable == f.New.Executable:
		add("index %s..%s %s", f.Old.ID, f.New.ID, f.Old.mode())
	default:
		add("old mode %s", f.Old.mode())
		add("new mode %s", f.New.mode())
		if f.Status == Edited {
			add("index %s..%s", f.Old.ID, f.New.ID)
		}
	}
	return lines
}

// Unified returns the hunk's part of File.Unified.
func (h Hunk) Unified() []Line {
	lines := []Line{format(HunkHeader, "@@ -%d,%d +%d,%d @@", h.OldStart, h.OldLines, h.NewStart, h.NewLines)}
	for _, line := range h.Lines {
		sign := " "
		switch line.Kind {
		case Insert:
			sign = "+"
		case Delete:
			sign = "-"
		}
		text, ended := strings.CutSuffix(line.Text, "\n")
		line.Text = sign + text + "\n"
		if lines = append(lines, line); !ended {
			lines = append(lines, format(Note, `\ No newline at end of file`))
		}
	}
	return lines
}

func format(kind Kind, text string, args ...any) Line {
	return Line{Kind: kind, Text: fmt.Sprintf(text, args...) + "\n"}
}

func (s *Side) mode() string {
	if s.Executable {
		return "100755"
	}
	return "100644"
}

// quote keeps a path in one piece. Letters of any script stay readable.
func quote(path string) string {
	var b strings.Builder
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			b.Write([]byte{'\\', c})
		case c < ' ' || c == 0x7f:
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	if b.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + b.String() + `"`
}
