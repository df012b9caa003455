// Command skillpkg installs, verifies and publishes Agent Skills.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/settings"
	"github.com/skillpkg/skillpkg/internal/buildinfo"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	_ "github.com/skillpkg/skillpkg/internal/startup/late" // for a quick start
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	a := &app{Console: console.New()}
	os.Exit(a.run(ctx))
}

// An app is what every command shares.
type app struct {
	*console.Console
	settings settings.Settings

	json     bool   // --json
	global   bool   // -g
	registry string // --registry
	parsed   bool   // the command line was understood
}

func (a *app) run(ctx context.Context) int {
	defer a.Close()
	a.Interrupted = ctx.Done()
	cmd, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	switch {
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	case !a.parsed:
		err = explainUsage(cmd, err)
	case errors.Is(err, client.ErrNoProject) && cmd.Flags().Lookup("global") != nil:
		err = fault.Hint(err, "for your own skills, for all projects, add -g")
	}
	if fault.KindOf(err) == fault.Usage && len(fault.Hints(err)) == 0 {
		err = fault.Hint(err, "see `%s --help`", cmd.CommandPath())
	}
	a.Error(err)
	return fault.KindOf(err).ExitCode()
}

func (a *app) rootCommand() *cobra.Command {
	root := group("skillpkg", "A package manager for Agent Skills: ranges, a lockfile, and verified files")
	root.Example = `  skillpkg init --registry https://skills.example.com
  skillpkg install finance/summary@^2
  skillpkg install github.com/oak/kit --skill memo
  skillpkg update`
	root.Version = buildinfo.Version()
	// No custom cobra templates: they would link text/template (see the Makefile).
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		a.parsed = true
		a.settings, err = settings.FromEnvironment()
		return err
	}
	cobra.EnableCommandSorting = false
	for _, g := range a.commands() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, cmd := range g.commands {
			cmd.GroupID = g.title
			root.AddCommand(cmd)
		}
	}
	return root
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return errNoCommand(cmd, args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(commands...)
	return cmd
}
