package reference

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// markdown describes a program: an index, then each command that does something.
func markdown(root *cobra.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s.\n", root.Short)
	writeBlocks(&b, blocks(root.Long, root.Short))
	if len(root.Groups()) > 0 {
		b.WriteString("\n| For | Commands |\n|---|---|\n")
	}
	for _, group := range root.Groups() {
		fmt.Fprintf(&b, "| %s |", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range children(root) {
			if cmd.GroupID == group.ID {
				fmt.Fprintf(&b, " [%s](#%s)", cmd.Name(), pageName(cmd))
			}
		}
		b.WriteString(" |\n")
	}
	for _, cmd := range tree(root)[1:] {
		level := "###"
		if cmd.Parent() != root {
			level = "####"
		}
		fmt.Fprintf(&b, "\n%s %s\n\n`%s`: %s.\n", level, cmd.CommandPath(), synopsis(cmd), plain(cmd.Short))
		if cmd.Long != root.Long {
			writeBlocks(&b, blocks(cmd.Long, cmd.Short))
		}
		for i, o := range options(cmd) {
			if i == 0 {
				b.WriteString("\n")
			}
			fmt.Fprintf(&b, "- `%s`: %s\n", o.form, plain(o.meaning))
		}
	}
	return b.String()
}

func writeBlocks(b *strings.Builder, list []block) {
	for _, block := range list {
		if text := strings.Join(block.lines, "\n"); block.verbatim {
			fmt.Fprintf(b, "\n```text\n%s\n```\n", text)
		} else {
			fmt.Fprintf(b, "\n%s\n", plain(text))
		}
	}
}

// plain keeps help text from being read as markup, but for its code spans.
func plain(text string) string {
	escape := strings.NewReplacer("*", `\*`, "<", `\<`, "~", `\~`, "__", `\_\_`, "\n#", "\n\\#")
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = escape.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
