package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/client/settings"
	"github.com/skillpkg/skillpkg/client/task"
	"github.com/skillpkg/skillpkg/internal/proctree"
)

// Tasks returns the project's detached runs.
func (p *Project) Tasks() task.Store { return task.In(p.path(installer.DirName)) }

// An order goes to a task's worker through a pipe, so the input is never on disk.
type order struct {
	Root     string
	Global   bool
	Skill    string
	Approved string // the summary that a person said yes to
	RunOptions
}

// Detach is Run in a process of its own. Bad input and a missing approval fail
// here and now. It starts this program again as `task work`, which must call [Work].
func (p *Project) Detach(s *Installed, opts RunOptions) (*task.Task, *runner.Error) {
	o := order{Root: p.Root, Global: p.Global, Skill: s.Name, RunOptions: opts}
	call, err := p.call(s, opts)
	result := runner.Result{Err: RunError(err)}
	if err == nil {
		if opts.Approve != nil {
			call.Approve = func(summary string) bool {
				o.Approved = summary
				return opts.Approve(summary)
			}
		}
		result = runner.Admit(call)
	}
	if result.Err != nil {
		p.logRun(s, opts, result)
		return nil, result.Err
	}
	t, err := o.send()
	if err != nil {
		return nil, RunError(fmt.Errorf("%s: cannot start a task: %w", s.Name, err))
	} else if t.ID == "" {
		return nil, t.Err
	}
	return t, nil
}

func (o order) send() (*task.Task, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "task", "work")
	cmd.Stdin = bytes.NewReader(data)
	proctree.Detach(cmd)
	reply, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	} else if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := new(task.Task)
	err = json.NewDecoder(reply).Decode(t)
	go func() { _ = cmd.Wait() }() // a server must not collect zombies
	return t, err
}

// Work is the other end of Detach. It replies with the new task, or with why
// there is none, and returns when the run has ended.
func Work(ctx context.Context, from settings.Settings, in io.Reader, out io.Writer) error {
	var o order
	if err := json.NewDecoder(in).Decode(&o); err != nil {
		return err
	}
	t, replied := &task.Task{Skill: o.Skill, Profile: o.Profile}, false
	reply := func() { replied, _ = true, json.NewEncoder(out).Encode(t) }
	p := &Project{Root: o.Root, Global: o.Global, Settings: from}
	s, err := p.VerifiedSkill(ctx, o.Profile, o.Skill)
	if err == nil {
		err = installer.MakeDir(p.Root) // a task's output must stay out of git
	}
	if err == nil {
		t.Version, o.Approve = s.Version.String(), func(summary string) bool { return summary == o.Approved }
		err = p.Tasks().Work(ctx, t, reply, func(ctx context.Context) runner.Result { return p.Run(ctx, s, o.RunOptions) })
	}
	if !replied {
		t.ID, t.Err = "", RunError(err)
		reply()
	}
	return err
}
