package remote

import (
	"context"
	"errors"
	"fmt"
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
