// Package reference writes the command reference, man pages and shell
// completions from a program's cobra commands. Each program's tests call it, so
// that none of this is linked into what ships.
package reference

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	update = flag.Bool("update", false, "rewrite the program's section of docs/commands.md")
	export = flag.String("export", "", "write man pages and shell completions below this `folder`")
)

// Test fails if the program's section of the Markdown file at path is stale.
func Test(t *testing.T, root *cobra.Command, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	heading := "\n## " + root.Name() + "\n"
	before, rest, _ := strings.Cut(string(data), heading)
	after := ""
	if next := strings.Index(rest, "\n## "); next >= 0 {
		after = rest[next:]
	}
	want := before + heading + markdown(root) + after
	switch {
	case *export != "":
		err = errors.Join(writeManPage(root, filepath.Join(*export, "man")), writeCompletions(root, filepath.Join(*export, "completions")))
	case *update:
		err = os.WriteFile(path, []byte(want), 0o644)
	case want != string(data):
		t.Errorf("%s does not match the help of %s: run `make docs`", path, root.Name())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func writeCompletions(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	base := filepath.Join(dir, root.Name())
	return errors.Join(
		root.GenBashCompletionFileV2(base+".bash", true),
		root.GenZshCompletionFile(base+".zsh"),
		root.GenFishCompletionFile(base+".fish", true),
		root.GenPowerShellCompletionFileWithDesc(base+".ps1"),
	)
}

// children returns the commands that cmd's help lists.
func children(cmd *cobra.Command) (list []*cobra.Command) {
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			list = append(list, child)
		}
	}
	return list
}

// tree returns cmd and all the commands below it, in help's order.
func tree(cmd *cobra.Command) []*cobra.Command {
	list := []*cobra.Command{cmd}
	for _, child := range children(cmd) {
		list = append(list, tree(child)...)
	}
	return list
}

func synopsis(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() && cmd.Use == cmd.Name() {
		return cmd.CommandPath() + " COMMAND"
	}
	return strings.TrimSuffix(cmd.UseLine(), " [flags]")
}

// An option is a flag as help shows it.
type option struct{ form, meaning string }

func options(cmd *cobra.Command) (list []option) {
	add := func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		// pflag alone knows which defaults are worth showing.
		alone := pflag.NewFlagSet("", pflag.ContinueOnError)
		alone.AddFlag(f)
		form, meaning, _ := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  ")
		list = append(list, option{form, strings.Join(strings.Fields(meaning), " ")})
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return list
}

// A block is a paragraph of help, or indented lines whose layout matters.
type block struct {
	lines    []string
	verbatim bool
}

// description is what the command's help starts with.
func description(cmd *cobra.Command) []block { return blocks(cmp.Or(cmd.Long, cmd.Short+".")) }

func blocks(text string) (list []block) {
	open := false
	for line := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(line) == "" {
			open = false
			continue
		}
		line, indented := strings.CutPrefix(line, "  ")
		if !open || list[len(list)-1].verbatim != indented {
			list, open = append(list, block{verbatim: indented}), true
		}
		last := &list[len(list)-1]
		last.lines = append(last.lines, line)
	}
	return list
}
