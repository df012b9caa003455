package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// EndStalls returns a transport that ends a request once its server has sent
// next to nothing for timeout. Zero waits for ever.
func EndStalls(inner http.RoundTripper, timeout time.Duration) http.RoundTripper {
	return stallTransport{inner, timeout}
}

type stallTransport struct {
	inner   http.RoundTripper
	timeout time.Duration
}

func (t stallTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, dog := watch(req.Context(), t.timeout)
	res, err := t.inner.RoundTrip(req.WithContext(ctx))
	if err != nil {
		defer dog.stop()
		return nil, dog.explain(err)
	}
	dog.body, res.Body = res.Body, watchedBody{dog}
	return res, nil
}

type watchedBody struct{ *watchdog }

func (b watchedBody) Close() error {
	defer b.stop()
	return b.watchdog.Close()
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
