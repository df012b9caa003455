package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info NAME[@RANGE]",
		Short:   "Show a skill's versions, dependencies, source and files",
		Example: "  skillpkg info finance/summary@^2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			typed, within, _ := strings.Cut(args[0], "@")
			name, err := skill.ParseName(typed)
			if err != nil {
				return fault.Hint(fault.Usage.New("%w", err), "find its full name with `skillpkg search %s`", typed)
			}
			namespace, _ := skill.Split(name)
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			info, err := registry.Info(cmd.Context(), name, within)
			if err != nil {
				return err
			}
			if a.json {
				return a.JSON(info)
			}
			a.printInfo(info)
			return nil
		},
	}
	a.globalFlag(cmd)
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printInfo(info *api.Info) {
	a.Printf("%s %s", console.Bold(info.Name), info.Version)
	a.Printf("%s", info.Description)
	if word, reason := info.Gravest(); word != "" {
		a.Printf("%s", console.Yellow("This version is "+word+": "+reason))
	}
	if info.Renamed != "" {
		a.Printf("%s", console.Yellow("Renamed to "+info.Renamed+". Published versions still install under this name."))
	} else if info.Archived {
		a.Printf("%s", console.Yellow("Archived: its repository no longer has it. Published versions still install."))
	}
	a.Printf("")
	field := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				a.Printf("%s%s", console.Dim(fmt.Sprintf("%-14s", label)), line)
				label = ""
			}
		}
	}
	var dependencies, files []string
	for _, name := range slices.Sorted(maps.Keys(info.Dependencies)) {
		dependencies = append(dependencies, strings.TrimSpace(name+" "+info.Dependencies[name]))
	}
	if dependencies == nil {
		dependencies = []string{"none"}
	}
	for _, f := range info.Files {
		about := fileSize(f.Size)
		if f.Executable {
			about += ", executable"
		}
		files = append(files, f.Path+" ("+about+")")
	}
	field("Versions", strings.Join(abridge(markedVersions(info), 20), ", "))
	field("Dependencies", dependencies...)
	field("Licence", cmp.Or(info.License, "not stated"))
	field("Category", info.Category)
	field("Keywords", strings.Join(info.Keywords, ", "))
	field("Source", info.Source.URL)
	field("Path", info.Source.Path)
	field("Tag", info.Source.Tag)
	field("Commit", info.Source.Commit)
	field("Published", info.Published.UTC().Format(time.DateTime+" MST"))
	field("Digest", string(info.Digest))
	field("Signed by", cmp.Or(strings.Join(info.Signers, ", "), "nobody"))
	field("Capabilities", describeCapabilities(info.Capabilities)...)
	field("Tokens", fmt.Sprintf("about %d always (name and description), %d more when used (body)", info.Tokens.Description, info.Tokens.Body))
	field("Files", abridge(files, 40)...)
}

// abridge ends a long list with a count of what it leaves out.
func abridge(items []string, most int) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more (--json has them all)", len(items)-most))
}

func fileSize(n int64) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d B", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}
