package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/mcpserver"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/startup"
)

func (a *app) mcpCommand() *cobra.Command {
	var opts mcpserver.Options
	var dir string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the installed skills to an agent over MCP",
		Long: `Serve the installed, verified skills to an agent, as an MCP server on stdin and stdout.

The agent can list, search and read the skills that its profile sees, and run
those that the profile grants. It can search the registry, but never install.`,
		Example: "  skillpkg mcp --project ~/work/reports --profile analyst",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if dir != "" && a.global {
				return fault.Usage.New("give --project or --global, not both")
			} else if dir != "" {
				if err := os.Chdir(dir); err != nil {
					return fault.Usage.New("--project: %w", err)
				}
			}
			if opts.Project, err = a.project(); err != nil {
				return fault.Hint(err, "an agent may start its servers in any folder: give --project DIR, or -g")
			}
			opts.Project.Asker, opts.Project.Progress, opts.Warn = nil, nil, a.Warn // stdin is the agent's
			startup.ResumeGC()
			debug.SetGCPercent(50) // it lives as long as the agent, and is mostly idle
			if err := mcpserver.Serve(cmd.Context(), os.Stdin, os.Stdout, opts); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Profile, "profile", client.AgentProfile, "serve what the profile with this `NAME` may see and run")
	flags.StringVar(&dir, "project", "", "serve the project in this `DIR`, not the working folder's")
	flags.BoolVar(&opts.NoSandbox, "no-sandbox", false, "run skills with all your rights, whatever their permissions say")
	flags.BoolVar(&opts.LogArguments, "log-arguments", false, "keep each run's input in the usage log")
	a.globalFlag(cmd)
	return cmd
}
