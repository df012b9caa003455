package eval

import (
	"context"
	"strings"

	"github.com/skillpkg/skillpkg/client/runner"
)

// runExample returns an error only if no example could run.
func (s *Skill) runExample(ctx context.Context, e example, o Options) (Example, error) {
	call := runner.Call{Name: s.Name, Version: s.Version, Dir: s.Dir, Config: s.Config,
		Schema: s.schema, Input: e.Input, NoSandbox: o.NoSandbox}
	if o.Confine != nil {
		if err := o.Confine(&call); err != nil {
			return Example{}, err
		}
	}
	if o.Confirm != nil {
		call.Approve = func(summary string) bool { return o.Confirm("Run "+e.file+"?", strings.Split(summary, "\n")...) }
	}
	switch result := runner.Run(ctx, call); {
	case result.Err == nil:
		return e.judge(result.Output), nil
	case result.Err.Code == runner.NoSandbox || result.Err.Code == runner.NotApproved || result.Err.Code == runner.Canceled:
		return Example{}, result.Err
	default:
		return Example{File: e.file, Error: result.Err.Message}, nil
	}
}
