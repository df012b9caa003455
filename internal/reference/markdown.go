package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// markdown describes a program: an index, then each command that does something.
func markdown(root *cobra.Command) string {
	var b strings.Builder
	writeBlocks(&b, description(root))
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
	shared := sharedOptions(root)
	b.WriteString("\nThese flags mean the same wherever a usage line shows them:\n\n")
	writeOptions(&b, shared)
	for _, cmd := range tree(root)[1:] {
		usage := synopsis(cmd)
		var own []option
		for _, o := range options(cmd) {
			if slices.Contains(shared, o) {
				_, long, _ := strings.Cut(o.form, "--")
				usage += " [--" + long + "]"
			} else {
				own = append(own, o)
			}
		}
		level := "###"
		if cmd.Parent() != root {
			level = "####"
		}
		fmt.Fprintf(&b, "\n%s %s\n\n`%s`\n", level, cmd.CommandPath(), usage)
		writeBlocks(&b, description(cmd))
		if len(own) > 0 {
			b.WriteString("\n")
			writeOptions(&b, own)
		}
	}
	return b.String()
}

// sharedOptions returns the flags that four commands or more have, word for word.
func sharedOptions(root *cobra.Command) (shared []option) {
	count := map[option]int{}
	for _, cmd := range tree(root) {
		for _, o := range options(cmd) {
			if count[o]++; count[o] == 4 {
				shared = append(shared, o)
			}
		}
	}
	return shared
}

func writeOptions(b *strings.Builder, list []option) {
	for _, o := range list {
		fmt.Fprintf(b, "- `%s`: %s\n", o.form, plain(o.meaning))
	}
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
