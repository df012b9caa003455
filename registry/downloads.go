package registry

import (
	"context"
	"time"
)

// saveInterval bounds the downloads that go uncounted if the process is killed.
const saveInterval = 5 * time.Second

// saveDownloads writes the counts now and then, and once more when ctx ends.
func (r *Registry) saveDownloads(ctx context.Context) {
	for last := false; !last; {
		select {
		case <-ctx.Done():
			last = true
		case <-time.After(saveInterval):
		}
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), DefaultGrace)
		if err := r.store.SaveDownloads(limited); err != nil {
			r.log.Error("saving download counts", "cause", err)
		}
		cancel()
	}
}
