// Package runner calls a skill's [run] command: JSON in and out, both checked
// against its schema, in a sandbox and within limits.
package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/client/sandbox"
	"github.com/skillpkg/skillpkg/internal/schema"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/startup"
)

// Limits on a run.
const (
	MaxInput       = 16 << 20
	MaxOutput      = 4 << 20
	DefaultTimeout = time.Minute // for each attempt
	keptStderr     = 8 << 10
)

// A Call is one use of a skill.
type Call struct {
	Name, Version string
	Dir           string // the skill's folder
	Project       string // what declared paths are relative to; Dir if empty
	Config        *skill.Config
	Schema        *schema.Schema // nil allows any JSON
	Input         []byte         // empty stands for {}
	NoSandbox     bool
	// Approve puts a summary of several lines to a person. Nil means that there is nobody to ask.
	Approve func(summary string) bool

	Protected, Private []string // see sandbox.Policy
}

// A Result has either Output or Err.
type Result struct {
	Output   json.RawMessage `json:"output,omitempty"`
	Err      *Error          `json:"error,omitempty"`
	Stderr   string          `json:"stderr,omitempty"` // the end of the last attempt's, not yet fit for a terminal
	Attempts int             `json:"attempts"`
	Duration time.Duration   `json:"nanoseconds"`        // without the wait for approval
	Approved *bool           `json:"approved,omitempty"` // nil unless a person's yes was needed
}

// The codes of an Error.
const (
	NotRunnable   = "not_runnable" // no such skill, no [run], or a file of it is broken
	NotAllowed    = "not_allowed"  // by the profile, or a path that no skill may have
	Unverified    = "unverified"
	NotApproved   = "not_approved"
	NoSandbox     = "no_sandbox"
	InvalidInput  = "invalid_input"
	InvalidOutput = "invalid_output"
	TooMuchOutput = "output_too_large"
	TimedOut      = "timeout"
	Temporary     = "temporary_failure"
	Failed        = "failed"
	Canceled      = "canceled"
)

// An Error says why a run failed, in a form that an agent can act on.
type Error struct {
	Code      string `json:"code"`
	Field     string `json:"field,omitempty"` // the first one at fault
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"` // the same call may work later
}

func (e *Error) Error() string { return e.Message }

func (c *Call) fail(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: c.Name + ": " + fmt.Sprintf(format, args...), Retryable: code == TimedOut || code == Temporary}
}

func (c *Call) reject(code, what string, found []schema.Violation) *Error {
	if len(found) == 0 {
		return nil
	}
	var parts []string
	for _, v := range found[:min(len(found), 5)] {
		parts = append(parts, v.String())
	}
	if more := len(found) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	err := c.fail(code, "invalid %s: %s", what, strings.Join(parts, "; "))
	err.Field = found[0].Field
	return err
}

// WarmUp starts, in the background, on what a first run needs whatever the skill.
func WarmUp(noSandbox bool) {
	go startup.JSONSchema.Need()
	if !noSandbox {
		go sandbox.WarmUp()
	}
}

// Admit does what comes before the command: it checks the input and gets approval.
func Admit(c Call) Result {
	if c.Config == nil || c.Config.Run == nil {
		return Result{Err: c.fail(NotRunnable, "there is no [run] command in its %s", skill.ConfigFile)}
	} else if len(c.Input) > MaxInput {
		return Result{Err: c.fail(InvalidInput, "the input is larger than the limit of %d MiB", MaxInput>>20)}
	} else if err := c.reject(InvalidInput, "input", c.Schema.CheckInput(c.input())); err != nil || !c.Config.Permissions.Approval {
		return Result{Err: err}
	} else if c.Approve == nil {
		return Result{Err: c.fail(NotApproved, "each run needs a person's approval, and there is no terminal to ask on"), Approved: new(false)}
	} else if !c.Approve(c.summary()) {
		return Result{Err: c.fail(NotApproved, "the run was not approved"), Approved: new(false)}
	}
	return Result{Approved: new(true)}
}

func (c *Call) input() []byte {
	if len(bytes.TrimSpace(c.Input)) == 0 {
		return []byte("{}")
	}
	return c.Input
}

func (c *Call) summary() string {
	p := c.Config.Permissions
	var input bytes.Buffer
	_ = json.Compact(&input, c.input()) // it was checked
	summary := fmt.Sprintf("%s %s\n  command: %q\n  network: %t, read: %q, write: %q, env: %q\n  input: %s",
		c.Name, c.Version, c.Config.Run.Command, p.Network, p.Read, p.Write, p.Env, &input)
	if c.NoSandbox {
		summary += "\n  no sandbox: it can do all that you can"
	}
	return summary
}

// Run admits the call and runs it, again after exit code 75 as often as the skill allows.
func Run(ctx context.Context, c Call) Result {
	r := Admit(c)
	if r.Err != nil {
		return r
	}
	c.Project = cmp.Or(c.Project, c.Dir)
	start := time.Now()
	for pause := 200 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		r.Attempts++
		r.Output, r.Stderr, r.Err = c.attempt(ctx)
		if r.Err == nil || r.Err.Code != Temporary || r.Attempts > c.Config.Run.Retries {
			break
		}
		select {
		case <-ctx.Done(): // the next attempt reports it
		case <-time.After(pause + rand.N(pause/2)):
		}
	}
	r.Duration = time.Since(start)
	return r
}

// ValidOutput reports whether the command's output passed, or nil if there was none to check.
func (r Result) ValidOutput() *bool {
	if r.Err != nil && r.Err.Code != InvalidOutput && r.Err.Code != TooMuchOutput {
		return nil
	}
	return new(r.Err == nil)
}
