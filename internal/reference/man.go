package reference

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// writeManPage writes one page for the program, with all its commands. With a
// page a command, `skillpkg registry` and skillpkg-registry would share a name.
func writeManPage(root *cobra.Command, dir string) error {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 \"\" skillpkg \"skillpkg manual\"\n.nh\n.ad l\n", roff(strings.ToUpper(root.Name())))
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n", root.Name(), roff(root.Short))
	fmt.Fprintf(&b, ".SH SYNOPSIS\n.B %s\n.SH DESCRIPTION\n", roff(synopsis(root)))
	describe(&b, root)
	section := ""
	for _, top := range children(root) {
		if title := strings.TrimSuffix("COMMANDS: "+strings.ToUpper(top.GroupID), ": "); title != section {
			section = title
			fmt.Fprintf(&b, ".SH %s\n", title)
		}
		for _, cmd := range tree(top) {
			fmt.Fprintf(&b, ".SS\n%s\n", roff(synopsis(cmd)))
			describe(&b, cmd)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, root.Name()+".1"), []byte(b.String()), 0o644)
}

func describe(b *strings.Builder, cmd *cobra.Command) {
	write := func(list []block) {
		for _, block := range list {
			format := ".PP\n%s\n"
			if block.verbatim {
				format = ".PP\n.RS 2\n.nf\n%s\n.fi\n.RE\n"
			}
			fmt.Fprintf(b, format, roff(strings.Join(block.lines, "\n")))
		}
	}
	write(description(cmd))
	for _, o := range options(cmd) {
		fmt.Fprintf(b, ".TP\n\\fB%s\\fR\n%s\n", roff(o.form), roff(o.meaning))
	}
	write(blocks(cmd.Example))
}

// roff escapes text, so that what a reader copies from the page can be typed.
func roff(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '.' && (i == 0 || text[i-1] == '\n'):
			b.WriteString(`\&.`)
		case r == '-':
			b.WriteString(`\-`)
		case r > '~' || strings.ContainsRune("\\'`^~", r):
			b.WriteString(glyph(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func glyph(r rune) string {
	if name, ok := map[rune]string{'\\': "rs", '\'': "aq", '`': "ga", '^': "ha", '~': "ti"}[r]; ok {
		return `\(` + name
	}
	return fmt.Sprintf(`\[u%04X]`, r)
}
