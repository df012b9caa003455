package client

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/client/usage"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// RunOptions describe one run of a skill.
type RunOptions struct {
	Profile      string // the one that the skill was found under
	Input        []byte
	NoSandbox    bool
	LogArguments bool
	Approve      func(summary string) bool `json:"-"` // nil: there is nobody to ask
	Warn         func(error)               `json:"-"` // told if the run could not be logged
}

// Runnable reads the skill's skill.toml and schema.json. The config's Run is
// nil if it has no command, and the schema is nil if it has none.
func (s *Installed) Runnable() (config *skill.Config, shape *schema.Schema, err error) {
	data, err := s.ReadFile(skill.ConfigFile)
	if fault.KindOf(err) == fault.NotFound {
		return new(skill.Config), nil, nil
	} else if err != nil {
		return nil, nil, err
	} else if config, err = skill.ParseConfig(data); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
	} else if config.Run == nil || !slices.Contains(s.Files(), schema.File) {
		return config, nil, nil
	}
	if data, err = s.ReadFile(schema.File); err != nil {
		return nil, nil, err
	} else if shape, err = schema.Parse(data); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return config, shape, nil
}

// Run is the one way from an installed skill to a logged run: the command
// line, detached tasks and the MCP server all call it. It holds the skill to
// its profile, and checks its files again, since a shelf may be hours old.
func (p *Project) Run(ctx context.Context, s *Installed, opts RunOptions) runner.Result {
	call, err := p.call(s, opts)
	result := runner.Result{Err: RunError(err)}
	if err == nil {
		result = runner.Run(ctx, call)
	}
	p.logRun(s, opts, result)
	return result
}

// RunError gives an error from before a run the form of one from within it.
func RunError(err error) *runner.Error {
	if err == nil {
		return nil
	}
	code := runner.NotRunnable
	if kind := fault.KindOf(err); kind == fault.Refused {
		code = runner.Unverified
	} else if kind == fault.Forbidden {
		code = runner.NotAllowed
	}
	return &runner.Error{Code: code, Message: err.Error()}
}

func (p *Project) call(s *Installed, opts RunOptions) (call runner.Call, err error) {
	if !s.MayRun {
		return call, fault.Forbidden.New("%s: the profile %q may not run it", s.Name, opts.Profile)
	} else if err := s.recheck(); err != nil {
		return call, err
	}
	call = runner.Call{Name: s.Name, Version: s.Version.String(), Dir: s.Dir, Input: opts.Input, NoSandbox: opts.NoSandbox, Approve: opts.Approve}
	if call.Config, call.Schema, err = s.Runnable(); err != nil {
		return call, err
	}
	err = p.confine(&call, s.shelf)
	return call, err
}

// Confine sets a call in the project, and puts the user's tokens, cache and skills out of its reach.
func (p *Project) Confine(call *runner.Call) error { return p.confine(call, nil) }

// confine reads the project again unless it has a shelf that is current.
func (p *Project) confine(call *runner.Call, shelf *Shelf) error {
	call.Project = p.Root
	if dir, err := p.Settings.ConfigDir(); err == nil {
		call.Private = append(call.Private, dir) // it holds the user's tokens
	}
	if dir, err := p.Settings.CacheDir(); err == nil {
		call.Private = append(call.Private, dir)
	}
	if len(call.Config.Permissions.Write) == 0 {
		return nil
	} else if shelf != nil && shelf.Current() {
		call.Protected = shelf.folders()
		return nil
	}
	j, err := p.begin(context.Background(), Options{DryRun: true, Offline: true})
	if err != nil {
		return err
	}
	defer j.close()
	call.Protected = p.skillFolders(j.dirs, j.locked)
	return nil
}

func (s *Installed) recheck() error {
	folder, err := installer.Look(s.Dir)
	if err != nil {
		return err
	}
	actual, err := folder.Read()
	if err == nil && len(s.files.Edits(actual)) > 0 {
		err = fault.Refused.New("%s has changed since it was verified", s.Name)
	}
	return err
}

// skillFolders returns the folders that skills are installed in or from.
func (p *Project) skillFolders(agentDirs []string, lock *lockfile.Lock) []string {
	dirs := slices.Clone(agentDirs)
	for _, e := range lock.Entries {
		if e.Source().Kind == lockfile.Local {
			dirs = append(dirs, p.localDir(e.Path))
		}
	}
	return dirs
}

func (p *Project) logRun(s *Installed, opts RunOptions, r runner.Result) {
	event := usage.Event{
		Kind: usage.Run, Profile: opts.Profile, Skill: s.Name, Version: s.Version.String(), Outcome: usage.OK,
		Duration: r.Duration, Tokens: skill.Tokens(string(r.Output)), Approved: r.Approved, ValidOutput: r.ValidOutput(),
	}
	if r.Err != nil {
		event.Outcome = r.Err.Code
	}
	if opts.LogArguments && len(opts.Input) <= runner.MaxInput && json.Valid(opts.Input) {
		event.Arguments = opts.Input
	}
	if err := p.Record(event); err != nil && opts.Warn != nil {
		opts.Warn(err)
	}
}
