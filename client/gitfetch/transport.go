package gitfetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

var (
	errRefused = errors.New("the server does not hand out that commit by its id")
	errStalled = errors.New("timed out")
)

// refusals are how git words errRefused, by protocol and server.
var refusals = []string{"not our ref", "unadvertised object", "no such remote ref", "couldn't find remote ref", "not valid", "Unable to find", "bad object"}

func (r *Repo) binary(progress *activity) gitremote.Git {
	g := gitremote.Git{Remote: r.remote, Dir: r.dir, Interactive: r.options.Interactive}
	if progress != nil {
		g.Progress = progress
	}
	return g
}

// attempt runs viaHTTP if go-git is in use, and viaGit if not, or if that fails in a way that git might not.
func (r *Repo) attempt(ctx context.Context, viaHTTP func(context.Context) error, viaGit func(context.Context, gitremote.Git) error) error {
	if r.http != nil {
		err := r.watch(ctx, false, &r.http.activity, viaHTTP)
		if err == nil || ctx.Err() != nil || errors.Is(err, errStalled) || !gitremote.HasGit() {
			return err
		}
		r.http.close()
		r.http = nil
	}
	var progress activity
	return r.watch(ctx, r.options.Interactive, &progress, func(ctx context.Context) error { return viaGit(ctx, r.binary(&progress)) })
}

func (r *Repo) list(ctx context.Context) (listing gitremote.Listing, err error) {
	err = r.attempt(ctx, func(ctx context.Context) (err error) {
		listing, err = r.http.List(ctx)
		return err
	}, func(ctx context.Context, git gitremote.Git) (err error) {
		listing, err = git.List(ctx)
		return err
	})
	return listing, err
}

// fetch asks for objects by id, so that a ref that moves meanwhile changes nothing.
func (r *Repo) fetch(ctx context.Context, ids []string) error {
	defer r.reopen()
	return r.attempt(ctx, func(ctx context.Context) error {
		return r.http.fetch(ctx, r.store.Storage, ids)
	}, func(ctx context.Context, git gitremote.Git) error {
		var refspecs []string
		for _, id := range ids {
			// With a ref to show for it, the next fetch brings only what differs.
			refspecs = append(refspecs, id+":refs/fetched/"+id)
		}
		err := fetchWithGit(ctx, git, refspecs, "--depth=1")
		if err != nil && slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(err.Error(), words) }) {
			return errRefused
		}
		return err
	})
}

func (r *Repo) fetchHistory(ctx context.Context) error {
	defer r.reopen()
	err := r.attempt(ctx, func(ctx context.Context) error {
		return r.http.fetchHistory(ctx, r.store.Storage)
	}, func(ctx context.Context, git gitremote.Git) error {
		// This depth is --unshallow for a repository that may not be shallow.
		return fetchWithGit(ctx, git, []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}, "--depth=2147483647")
	})
	r.history = err == nil
	return err
}

func fetchWithGit(ctx context.Context, git gitremote.Git, refspecs []string, depth string) error {
	err := git.Fetch(ctx, refspecs, "--progress", "--no-auto-gc", depth)
	if err != nil && strings.Contains(err.Error(), "does not support shallow") { // a dumb server
		return git.Fetch(ctx, refspecs, "--progress", "--no-auto-gc")
	}
	return err
}

// activity counts the bytes written to it, as a sign of life.
type activity struct{ atomic.Int64 }

func (a *activity) Write(p []byte) (int, error) {
	a.Add(int64(len(p)))
	return len(p), nil
}

// watch runs work, and stops it once neither progress nor the repository has grown for the time-out.
func (r *Repo) watch(ctx context.Context, mayPrompt bool, progress *activity, work func(context.Context) error) error {
	const looks = 4
	timeout := r.options.Timeout
	if timeout <= 0 && mayPrompt {
		timeout = promptTimeout
	} else if timeout <= 0 {
		timeout = defaultTimeout
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		var last int64
		for idle := 0; idle < looks; idle++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout / looks):
			}
			if now := progress.Load() + diskUsage(r.dir); now != last {
				last, idle = now, -1
			}
		}
		cancel(fmt.Errorf("%w after %s without an answer", errStalled, timeout))
	}()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// diskUsage shows the progress of a dumb fetch, of which git prints none.
func diskUsage(dir string) (total int64) {
	_ = filepath.Walk(filepath.Join(dir, "objects"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
