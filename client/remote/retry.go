package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// passing marks a fault that may be gone on the next try.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// IsUnreachable reports whether err is a registry's failure to give any sensible answer.
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[passing](err)
	return ok
}

const tries = 3

func (c *Client) retry(ctx context.Context, attempt func() error) error {
	for try := 1; ; try++ {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !IsUnreachable(err):
			return fmt.Errorf("registry %s: %w", c.URL, err)
		case try == tries:
			return fault.Hint(fmt.Errorf("registry %s: %w (tried %d times)", c.URL, err, tries),
				"check the address, and that the registry is up: curl %s/healthz", c.URL)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try*try) * 100 * time.Millisecond):
		}
	}
}

// A watchdog ends a request that stalls. A deadline would also end a large
// download that is going well, and a plain idle timer would never end a drip.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
	body    io.ReadCloser
	// Since the last progress:
	read   int
	waited time.Duration
}

// leastProgress is how many bytes must arrive in each time-out.
const leastProgress = 4096

func watch(ctx context.Context, timeout time.Duration) (context.Context, *watchdog) {
	if timeout == 0 {
		timeout = 365 * 24 * time.Hour
	}
	dog := &watchdog{timeout: timeout}
	dog.ctx, dog.cancel = context.WithCancelCause(ctx)
	dog.timer = time.AfterFunc(timeout, func() { dog.cancel(fmt.Errorf("timed out after %s", timeout)) })
	return dog.ctx, dog
}

// Read counts only the time spent waiting in it: a slow disk is no stall.
func (d *watchdog) Read(p []byte) (int, error) {
	start := time.Now()
	d.timer.Reset(d.timeout - d.waited)
	n, err := d.body.Read(p)
	d.timer.Stop()
	if d.read, d.waited = d.read+n, d.waited+time.Since(start); d.read >= leastProgress {
		d.read, d.waited = 0, 0
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.explain(err)
	}
	return n, err
}

func (d *watchdog) Close() error { return d.body.Close() }

func (d *watchdog) stop() {
	d.timer.Stop()
	d.cancel(nil)
}

// explain names the cause of a network error.
func (d *watchdog) explain(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return err
	}
	if cause := context.Cause(d.ctx); cause != nil {
		err = cause
	}
	return passing{err}
}
