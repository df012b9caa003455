package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/skillpkg/skillpkg/client/gate"
	"github.com/skillpkg/skillpkg/client/layout"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/parallel"
)

// An admitted artifact has passed the gate. Its files are checked as they are read.
type admitted struct {
	*gate.Pass
	entry *lockfile.Entry
	copy  *artifact.Copy
	// outgoing marks a version that is read only to be replaced, which hidden text must not prevent.
	outgoing bool
}

// readFiles is the artifact.Stream of the author's files.
func (a *admitted) readFiles(visit func(artifact.File, io.Reader) error) error {
	return a.copy.ReadFiles(a.Info, visit)
}

// checkFiles is for work that has no other reason to read the files.
func (a *admitted) checkFiles() error {
	return a.readFiles(func(artifact.File, io.Reader) error { return nil })
}

// A fetcher gets artifacts from wherever they are nearest, and hands each to
// use once it has passed the gate. Nothing else reads an artifact.
type fetcher struct {
	*job
	// gate, if set, stands in for the job's.
	gate *gate.Gate
	// use runs in parallel. If it finds a cached artifact damaged, it is called again with a fresh one.
	use func(*admitted) error
	// refused, if set, is told of artifacts that fail a check, and the rest go on.
	refused func(*lockfile.Entry, error)

	total int
	done  atomic.Int64
}

func (f *fetcher) fetch(ctx context.Context, entries []*lockfile.Entry) error {
	f.total = len(entries)
	lacking := make([]*lockfile.Entry, len(entries))
	err := parallel.Each(ctx, len(entries), func(i int) error {
		found, err := f.useStored(entries[i])
		if !found {
			lacking[i] = entries[i]
		}
		return f.settle(entries[i], err)
	})
	if lacking = slices.DeleteFunc(lacking, func(e *lockfile.Entry) bool { return e == nil }); err != nil || len(lacking) == 0 {
		return err
	}
	return f.download(ctx, lacking)
}

func (f *fetcher) settle(e *lockfile.Entry, err error) error {
	if f.refused != nil && fault.KindOf(err) == fault.Refused {
		f.refused(e, err)
		return nil
	}
	return err
}

// useStored tries the vendor folder or the cache. It reports false if a download is called for.
func (f *fetcher) useStored(e *lockfile.Entry) (found bool, err error) {
	if e.Source().Kind == lockfile.Local {
		return false, nil
	}
	stored, fromVendor, err := f.openStored(e)
	if err == nil {
		err = f.admit(e, stored)
		stored.Close()
	}
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, fs.ErrNotExist) && stored == nil && !fromVendor:
		if f.Offline {
			return true, errNotAtHand(e.String())
		}
		return false, nil
	case !isBadCopy(err):
		return true, err
	case fromVendor && f.revendor && !f.Offline:
		return false, nil
	case fromVendor:
		return true, fault.Hint(fmt.Errorf("%s in %s/: %w", e, layout.DirName, err), "`skillpkg vendor` writes the vendor folder again from the sources")
	case f.Offline:
		return true, fault.Hint(fmt.Errorf("%s in the cache: %w", e, err), "without --offline it is fetched again")
	}
	return false, nil
}

// isBadCopy reports whether another copy of the same artifact might pass.
func isBadCopy(err error) bool {
	_, aboutProject := errors.AsType[projectError](err)
	return fault.KindOf(err) == fault.Refused && !aboutProject
}

// A projectError comes out of use, but says nothing against the artifact.
type projectError struct{ error }

func (e projectError) Unwrap() error { return e.error }

func errNotAtHand(what string) error {
	return fault.Hint(fault.NotFound.New("%s: not in the cache, and --offline forbids a download", what), "run the command once without --offline")
}

// openStored opens this machine's copy of an artifact. What the lockfile had
// already comes from the vendor folder if there is one, and never from elsewhere.
func (j *job) openStored(e *lockfile.Entry) (stored *artifact.Copy, fromVendor bool, err error) {
	fromVendor = j.vendored && j.isLocked(e) && !j.locked.Conflicted && !j.revendor
	if !fromVendor {
		store, err := j.cache()
		if err != nil {
			return nil, false, err
		}
		if stored, err := store.Get(e.Key()); err == nil || !j.vendored {
			return stored, false, err
		}
	}
	vendor, err := j.vendor()
	if !fromVendor && (err != nil || !vendor.Has(e.Key())) {
		return nil, false, fs.ErrNotExist
	}
	if err == nil {
		stored, err = vendor.Get(e.Key())
	}
	return stored, true, err
}

func (f *fetcher) admit(e *lockfile.Entry, c *artifact.Copy) error {
	pass, err := cmp.Or(f.gate, f.job.gate).Admit(e, c, f.isLocked(e))
	if err != nil {
		return err
	}
	if err := f.use(&admitted{Pass: pass, entry: e, copy: c}); err != nil {
		return err
	}
	f.progress("%d/%d %s", f.done.Add(1), f.total, e.Name)
	return nil
}
