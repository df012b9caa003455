package runner

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/client/sandbox"
	"github.com/skillpkg/skillpkg/internal/proctree"
)

const exitTemporary = 75 // EX_TEMPFAIL of sysexits.h

func (c *Call) attempt(caller context.Context) (output []byte, stderr string, _ *Error) {
	timeout, err := time.ParseDuration(c.Config.Run.Timeout)
	if err != nil {
		timeout = DefaultTimeout
	}
	ctx, stop := context.WithTimeout(caller, timeout)
	defer stop()
	output, stderr, err = c.execute(ctx, stop)
	exit, exited := errors.AsType[*exec.ExitError](err)
	if exited && ctx.Err() == nil && !c.NoSandbox && (strings.HasPrefix(stderr, "bwrap: ") || strings.HasPrefix(stderr, "sandbox-exec: ")) {
		if broken := sandbox.Probe(caller); broken != nil {
			err = broken
		}
	}
	switch {
	case len(output) > MaxOutput:
		return nil, stderr, c.fail(TooMuchOutput, "its output is larger than the limit of %d MiB", MaxOutput>>20)
	case err == nil:
		output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
		if !utf8.Valid(output) {
			return nil, stderr, c.fail(InvalidOutput, "invalid output: not UTF-8")
		} else if err := c.reject(InvalidOutput, "output", c.Schema.CheckOutput(output)); err != nil {
			return nil, stderr, err
		}
		return output, stderr, nil
	case caller.Err() != nil:
		return nil, stderr, c.fail(Canceled, "the run was canceled")
	case ctx.Err() != nil:
		return nil, stderr, c.fail(TimedOut, "stopped at its time-out of %s", timeout)
	case errors.Is(err, sandbox.ErrUnavailable):
		return nil, "", c.fail(NoSandbox, "%v", err)
	case errors.Is(err, sandbox.ErrForbidden):
		return nil, "", c.fail(NotAllowed, "%v", err)
	case !exited:
		return nil, stderr, c.fail(NotRunnable, "cannot start: %v", err)
	case exit.ExitCode() == exitTemporary:
		return nil, stderr, c.fail(Temporary, "failed for now (%v)%s", err, lastLine(stderr))
	}
	return nil, stderr, c.fail(Failed, "failed (%v)%s", err, lastLine(stderr))
}

// lastLine is where most programs name the cause of their failure.
func lastLine(stderr string) string {
	if stderr = strings.TrimSpace(stderr); stderr == "" {
		return ""
	}
	line := []rune(stderr[strings.LastIndexByte(stderr, '\n')+1:])
	return ": " + string(line[:min(len(line), 300)])
}

// execute runs the command once, calls stop when its output passes the limit,
// and ends whatever it leaves behind.
func (c *Call) execute(ctx context.Context, stop func()) (stdout []byte, stderr string, err error) {
	tmp, err := os.MkdirTemp("", "skillpkg-run-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(tmp)
	policy := sandbox.Policy{Dir: c.Dir, Project: c.Project, Permissions: c.Config.Permissions, Protected: c.Protected, Private: c.Private}
	var cmd *exec.Cmd
	if c.NoSandbox {
		cmd = policy.Unconfined(ctx, c.Config.Run.Command, tmp)
	} else if cmd, err = policy.Command(ctx, c.Config.Run.Command, tmp); err != nil {
		return nil, "", err
	}
	out, err := drain(func(r io.Reader) {
		if stdout, _ = io.ReadAll(io.LimitReader(r, MaxOutput+1)); len(stdout) > MaxOutput {
			stop()
		}
	})
	if err != nil {
		return nil, "", err
	}
	var end tail
	errs, err := drain(func(r io.Reader) { _, _ = io.Copy(&end, r) })
	if err != nil {
		out.finish()
		return nil, "", err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(c.input()), out.w, errs.w
	cmd.Cancel, cmd.WaitDelay = func() error { return proctree.Kill(cmd.Process) }, time.Second
	proctree.Detach(cmd)
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // only a stray child that sat on the input
	}
	if cmd.Process != nil {
		proctree.KillRest(cmd.Process)
	}
	out.finish()
	errs.finish()
	return stdout, strings.ToValidUTF8(string(end), "\uFFFD"), err
}

// A pipe is read in the background. With os/exec's own, Wait would not return
// while a stray child holds the other end.
type pipe struct {
	r, w    *os.File
	reading sync.WaitGroup
}

func drain(read func(io.Reader)) (p *pipe, err error) {
	p = new(pipe)
	if p.r, p.w, err = os.Pipe(); err == nil {
		p.reading.Go(func() { read(p.r) })
	}
	return p, err
}

func (p *pipe) finish() {
	_ = p.w.Close()
	giveUp := time.AfterFunc(2*time.Second, func() { _ = p.r.Close() })
	p.reading.Wait()
	giveUp.Stop()
	_ = p.r.Close()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = append((*t)[:0], (*t)[max(0, len(*t)-keptStderr):]...)
	return len(data), nil
}
