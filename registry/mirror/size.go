package mirror

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// ErrTooLarge is in the error of a fetch that passed MaxSize.
var ErrTooLarge = errors.New("larger than the registry's limit")

const measureEvery = 50 * time.Millisecond

// fetchWithinLimit watches the disk, where go-git and git alike put a pack as it arrives.
func (m *Mirror) fetchWithinLimit(ctx context.Context, refs Refs) error {
	if m.MaxSize <= 0 {
		return m.fetch(ctx, refs)
	}
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for m.size() <= m.MaxSize {
			select {
			case <-ctx.Done():
				return
			case <-time.After(measureEvery):
			}
		}
		stop(ErrTooLarge)
	})
	err := m.fetch(ctx, refs)
	stop(nil)
	watcher.Wait()
	if errors.Is(context.Cause(ctx), ErrTooLarge) || m.size() > m.MaxSize {
		return errors.Join(fmt.Errorf("%s is %w of %g MiB (--max-repo-size)", m.Remote, ErrTooLarge, float64(m.MaxSize)/(1<<20)), m.Remove())
	}
	return err
}

func (m *Mirror) size() (total int64) {
	// Files come and go during a fetch, so errors mean nothing.
	_ = filepath.WalkDir(filepath.Join(m.Dir, "objects"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// dropPartialPacks removes what a fetch that broke off has left, which would count towards MaxSize for good.
func (m *Mirror) dropPartialPacks() {
	dir := filepath.Join(m.Dir, "objects", "pack")
	partial, _ := fs.Glob(os.DirFS(dir), "tmp_*") // the pattern is valid
	for _, name := range partial {
		_ = os.Remove(filepath.Join(dir, name)) // one that stays only takes room
	}
}
