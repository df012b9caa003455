package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
)

func (a *app) runCommand() *cobra.Command {
	var opts client.RunOptions
	var input string
	var detach bool
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Run a skill's command in a sandbox, with JSON in and out",
		Long: `Run an installed, verified skill's [run] command in a sandbox that allows only
what its [permissions] name. Input and output are checked against its schema.json.`,
		Example: `  skillpkg run text/reading-time --input '{"text": "How long is this?"}'
  skillpkg run finance/loan-payment --detach < loan.json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSkills,
		RunE: func(cmd *cobra.Command, args []string) error {
			runner.WarmUp(opts.NoSandbox)
			p, err := a.project()
			if err != nil {
				return a.failEarly(client.RunError(err), err)
			}
			s, err := p.VerifiedSkill(cmd.Context(), opts.Profile, args[0])
			if err != nil {
				return a.failEarly(client.RunError(err), err)
			}
			if opts.Input, err = readRunInput(cmd.Context(), input); err != nil {
				return a.failEarly(&runner.Error{Code: runner.InvalidInput, Message: err.Error()}, err)
			}
			if opts.Warn = a.Warn; a.AskOnTerminal() {
				opts.Approve = func(summary string) bool { return a.Confirm("Run it?", strings.Split(summary, "\n")...) }
			}
			if !detach {
				result := p.Run(cmd.Context(), s, opts)
				return a.printRun(result, result)
			}
			t, failure := p.Detach(s, opts)
			if failure != nil {
				return a.failEarly(failure, runFault(failure))
			} else if a.json {
				return a.JSON(t)
			}
			a.Printf("%s", t.ID)
			return nil
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "the input, as `FILE|JSON` (default: stdin)")
	cmd.Flags().StringVar(&opts.Profile, "profile", "", "run only what the profile with this `NAME` may run")
	cmd.Flags().BoolVar(&opts.NoSandbox, "no-sandbox", false, "let the command do all that you can")
	cmd.Flags().BoolVar(&detach, "detach", false, "print a task id and run in the background")
	cmd.Flags().BoolVar(&opts.LogArguments, "log-arguments", false, "keep the input in the usage log")
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func readRunInput(ctx context.Context, flag string) ([]byte, error) {
	source := os.Stdin
	if typed := strings.TrimSpace(flag); strings.HasPrefix(typed, "{") || strings.HasPrefix(typed, "[") || json.Valid([]byte(typed)) {
		return []byte(typed), nil
	} else if flag == "" && term.IsTerminal(int(source.Fd())) {
		return nil, nil
	} else if flag != "" && flag != "-" {
		var err error
		if source, err = os.Open(flag); err != nil {
			return nil, fault.Usage.New("--input is neither JSON nor a file: %w", err)
		}
		defer source.Close()
	}
	data, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, runner.MaxInput+1)) })
	if err != nil || len(data) > runner.MaxInput {
		return data, err // the runner names the limit
	}
	decoded, err := text.Decode(data)
	return []byte(decoded), err
}

// interruptible lets Ctrl-C end the wait for a read that cannot be canceled.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// failEarly returns err, after printing its structured form if --json asks for that.
func (a *app) failEarly(structured *runner.Error, err error) error {
	if a.json {
		_ = a.JSON(runner.Result{Err: structured}) // err is the one to report
	}
	return err
}

// printRun prints a run's output or, with --json, the whole record that holds it.
func (a *app) printRun(r runner.Result, record any) (err error) {
	if a.json {
		err = a.JSON(record)
	} else {
		for line := range strings.Lines(r.Stderr) {
			a.Notef("| %s", strings.TrimRight(line, "\r\n"))
		}
		if r.Err == nil {
			err = a.JSON(r.Output)
		}
	}
	if r.Err != nil {
		return runFault(r.Err)
	}
	return err
}

func runFault(e *runner.Error) error {
	switch {
	case e.Code == runner.Unverified:
		return fault.Hint(fault.Refused.New("%w", e), "`skillpkg verify` shows what differs")
	case e.Code == runner.NoSandbox:
		return fault.Hint(e, "on Linux, install bubblewrap; --no-sandbox runs the skill with all your rights")
	case e.Retryable:
		return fault.Hint(e, "trying again may help")
	}
	return e
}
