// Package parallel spreads work that keeps a processor busy over all of them.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to n-1, until a call fails or ctx ends. It keeps one
// goroutine on each processor, whose stack then grows only once.
func Each(ctx context.Context, n int, do func(i int) error) error {
	if n == 1 && ctx.Err() == nil {
		return do(0)
	}
	workers, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := context.Cause(ctx); err != nil {
					return err
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}
