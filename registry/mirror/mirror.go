// Package mirror keeps a local copy of a git repository's tags and default branch.
//
// go-git fetches over HTTP. The git binary takes over where go-git cannot
// (credential helpers, dumb servers, Azure DevOps), and for ssh, git:// and
// local repositories, where go-git could not be made to time out. If
// it is installed, it also indexes a new mirror's pack.
package mirror

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
)

// A Mirror is a bare repository in Dir that follows Remote. It is only a
// cache, and one goroutine at a time may use it.
type Mirror struct {
	Dir     string
	Remote  gitremote.Remote
	Head    bool          // follow the default branch too
	Timeout time.Duration // for a fetch
	MaxSize int64         // in bytes of git objects; zero is no limit
}

const listTimeout = time.Minute

// Refs is what a remote offered at one moment.
type Refs struct {
	targets map[string]string
	http    *gitremote.HTTP // that listed them; nil if git did
}

// Fingerprint changes whenever there is something to fetch.
func (r Refs) Fingerprint() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(r.targets)) {
		_, _ = fmt.Fprintln(sum, name, r.targets[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// List asks the remote for its refs, and writes nothing.
func (m *Mirror) List(ctx context.Context) (refs Refs, err error) {
	ctx, cancel := limit(ctx, min(m.Timeout, listTimeout))
	defer cancel()
	var listing gitremote.Listing
	if m.Remote.IsHTTP() {
		refs.http = &gitremote.HTTP{Remote: m.Remote}
		listing, err = refs.http.List(ctx)
	}
	if !m.Remote.IsHTTP() || err != nil && gitMayHelp(ctx) {
		refs.http = nil
		listing, err = m.git().List(ctx)
	}
	refs.targets = listing.IDs
	maps.DeleteFunc(refs.targets, func(name, _ string) bool {
		return strings.HasSuffix(name, gitremote.Peeled) || !strings.HasPrefix(name, "refs/tags/") && (name != "HEAD" || !m.Head)
	})
	return refs, m.explain(ctx, err)
}

func gitMayHelp(ctx context.Context) bool {
	return gitremote.HasGit() && ctx.Err() == nil
}

// Fetch brings the mirror up to refs, or later.
func (m *Mirror) Fetch(ctx context.Context, refs Refs) error {
	ctx, cancel := limit(ctx, m.Timeout)
	defer cancel()
	_, statErr := os.Stat(m.Dir)
	err := m.fetchWithinLimit(ctx, refs)
	if err != nil && statErr == nil && ctx.Err() == nil {
		// A crash may have left a lock or half a file. Starting again cures all of those.
		if err = m.Remove(); err == nil {
			err = m.fetchWithinLimit(ctx, refs)
		}
	}
	if errors.Is(err, ErrTooLarge) {
		return fault.TooLarge.New("%w", err)
	}
	return m.explain(ctx, err)
}

func (m *Mirror) fetch(ctx context.Context, refs Refs) error {
	if len(refs.targets) == 0 {
		// With nothing to fetch, git would prune nothing either.
		if err := m.Remove(); err != nil {
			return err
		}
	}
	_, err := git.PlainOpen(m.Dir)
	isNew := errors.Is(err, git.ErrRepositoryNotExists)
	if isNew {
		_, err = git.PlainInitWithOptions(m.Dir, &git.PlainInitOptions{Bare: true, InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}})
	}
	if err != nil || len(refs.targets) == 0 {
		return err
	}
	specs := []config.RefSpec{"+refs/tags/*:refs/tags/*"}
	if refs.targets["HEAD"] != "" {
		specs = append(specs, config.RefSpec("+HEAD:"+plumbing.Main))
	}
	// A server may refuse an id, as when its tag has moved since the listing.
	if isNew && m.clone(ctx, refs) == nil {
		return nil
	}
	if refs.http != nil {
		m.dropPartialPacks()
		if err := m.fetchHTTP(ctx, specs); err == nil || !gitMayHelp(ctx) {
			return err
		}
	}
	m.dropPartialPacks()
	return m.fetchWithGit(ctx, specs)
}

// clone fills a new mirror. It asks for objects by id, which takes no second listing and writes no loose refs.
func (m *Mirror) clone(ctx context.Context, refs Refs) (err error) {
	ids := slices.Compact(slices.Sorted(maps.Values(refs.targets)))
	if refs.http != nil {
		err = refs.http.Fetch(ctx, ids, false, func(pack io.Reader) error { return m.storePack(ctx, pack) })
	} else {
		err = m.git().Fetch(ctx, ids, "--quiet", "--no-auto-gc")
	}
	if err != nil {
		return err
	}
	return m.packRefs(refs.targets)
}

// packRefs replaces the mirror's refs, with one file. A fetch would write a file
// for each, which for thousands of tags takes longer than all else that it does.
func (m *Mirror) packRefs(targets map[string]string) error {
	var packed []byte
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		ref := plumbing.ReferenceName(name)
		if ref == plumbing.HEAD {
			ref = plumbing.Main
		}
		if ref.Validate() == nil { // a fetch passes over the others too
			packed = fmt.Appendln(packed, targets[name], ref)
		}
	}
	// Loose refs would outrank these. After a crash in between, the next fetch brings them back.
	for _, kind := range []string{"tags", "heads"} {
		dir := filepath.Join(m.Dir, "refs", kind)
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	path := filepath.Join(m.Dir, "packed-refs")
	if err := os.WriteFile(path+".lock", packed, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".lock", path)
}

// Remove deletes the mirror.
func (m *Mirror) Remove() error { return os.RemoveAll(m.Dir) }

func limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d, fmt.Errorf("timed out after %s", d))
}

// explain keeps only the words of err, so that nothing can unwrap it to a credential.
func (m *Mirror) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return fault.Hint(fault.Invalid.New("cannot fetch %s: %.300s", m.Remote, m.Remote.Scrub(err.Error())),
		"try `git ls-remote %s` on the registry's machine, as its user", m.Remote)
}
