package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

// explainUsage words a command line that cobra refused.
func explainUsage(cmd *cobra.Command, err error) error {
	// Cobra's own words name no argument, or take a stray one for a command.
	if said := err.Error(); strings.Contains(said, "arg(s)") || strings.HasPrefix(said, "unknown command") {
		return fault.Usage.New("wrong number of arguments: write `%s`", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
	}
	err = fault.Usage.New("%w", err)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var flags []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, f.Name) })
		if like := alike(unknown.GetSpecifiedName(), flags); like != nil {
			return fault.Hint(err, "did you mean --%s?", strings.Join(like, " or --"))
		}
	}
	return err
}

func errNoCommand(group *cobra.Command, typed string) error {
	err := fault.Usage.New("%s has no command %q", group.CommandPath(), typed)
	var names []string
	for _, cmd := range group.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(append(names, cmd.Name()), cmd.Aliases...)
		}
	}
	if group.Flags().Lookup(typed) != nil { // as in `skillpkg version`
		return fault.Hint(err, "did you mean `%s --%s`?", group.CommandPath(), typed)
	} else if like := alike(typed, names); like != nil {
		return fault.Hint(err, "did you mean `%s %s`?", group.CommandPath(), strings.Join(like, "` or `"))
	}
	return err
}

// alike returns the names that typed is the start of, or else the one that it is a slip for.
func alike(typed string, names []string) (like []string) {
	for _, name := range names {
		if typed != "" && strings.HasPrefix(name, typed) {
			like = append(like, name)
		}
	}
	if near, ok := text.Nearest(typed, names); ok && like == nil {
		return []string{near}
	}
	return like
}
