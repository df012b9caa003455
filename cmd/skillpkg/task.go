package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/task"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) taskCommand() *cobra.Command {
	command := func(use, short string, args int, work func(*cobra.Command, *client.Project, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: a.inProject(work)}
		a.globalFlag(cmd)
		a.jsonFlag(cmd)
		return cmd
	}
	return group("task", "Follow runs that were started with --detach",
		command("list", "List the tasks of the last week", 0, func(_ *cobra.Command, p *client.Project, _ []string) error {
			tasks, err := p.Tasks().List()
			switch {
			case err != nil || a.json:
				return a.jsonUnless(err, tasks)
			case len(tasks) == 0:
				a.Notef("No tasks")
			default:
				a.taskTable(tasks...)
			}
			return nil
		}),
		command("show ID", "Show a task's state, and its result if it has ended", 1, func(_ *cobra.Command, p *client.Project, args []string) error {
			return a.showTask(p.Tasks().Get(args[0]))
		}),
		command("wait ID", "Wait for a task, then end as `run` would have", 1, func(cmd *cobra.Command, p *client.Project, args []string) error {
			t, err := p.Tasks().Wait(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.printRun(t.Result, t)
		}),
		command("cancel ID", "Stop a task and its processes", 1, func(cmd *cobra.Command, p *client.Project, args []string) error {
			return a.showTask(p.Tasks().Cancel(cmd.Context(), args[0]))
		}),
		&cobra.Command{Use: "work", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return client.Work(cmd.Context(), a.settings, os.Stdin, os.Stdout)
		}},
	)
}

func (a *app) showTask(t *task.Task, err error) error {
	if err != nil {
		return err
	} else if a.json {
		return a.JSON(t)
	}
	if a.taskTable(t); t.Err != nil {
		a.Printf("%s", t.Err)
	} else if t.Done() {
		return a.JSON(t.Output)
	}
	return nil
}

func (a *app) taskTable(tasks ...*task.Task) {
	var rows [][]console.Styled
	for _, t := range tasks {
		state := console.Plain(string(t.State))
		if t.Err != nil {
			state = console.Red(string(t.State) + " (" + t.Err.Code + ")")
		}
		rows = append(rows, []console.Styled{console.Bold(t.ID), console.Plain(t.Skill + "@" + t.Version), state, console.Dim(t.Started.Local().Format(time.DateTime))})
	}
	a.Table([]string{"Task", "Skill", "State", "Started"}, rows)
}
