// Package gitfetch brings single commits of a remote git repository into a
// temporary one.
//
// go-git speaks to HTTP servers, unless the user's git configuration has a say
// in the connection. The user's git does the rest, and takes over whenever
// go-git fails, as it does on a private repository or a dumb server.
package gitfetch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
)

const (
	defaultTimeout = 30 * time.Second
	promptTimeout  = 2 * time.Minute // a person at a prompt looks like a stall
	objectCache    = cache.MiByte
)

// Options says how to fetch.
type Options struct {
	Scratch     string        // the folder to make the temporary repository in; "" for the system's
	Timeout     time.Duration // how long the remote may stay silent; 0 for the default
	Interactive bool          // git and ssh may prompt
}

// A Repo is a remote repository, and what has been fetched from it. It is for
// one goroutine, and nothing may read its objects during a Fetch.
type Repo struct {
	remote  gitremote.Remote
	options Options

	dir     string // "" until the remote is first asked
	store   *objectStore
	git     *index.Git
	http    *httpSession // nil if git does the work
	refs    *Refs
	history bool // all branches and tags were fetched whole
}

// objectStore lets the storer that Repo hands out outlive the one behind it.
type objectStore struct{ *filesystem.Storage }

// HasEncodedObject stands in for go-git's, which overlooks packs under ExclusiveAccess.
func (s *objectStore) HasEncodedObject(id plumbing.Hash) error {
	_, err := s.EncodedObjectSize(id)
	return err
}

// Open returns a Repo without touching the disk or the network.
func Open(remote gitremote.Remote, o Options) *Repo {
	r := &Repo{remote: remote, options: o, store: &objectStore{}}
	r.git = index.OpenGit(r.store, index.RepoName(remote.String()))
	return r
}

// Git reads the commits that were fetched, or will be.
func (r *Repo) Git() *index.Git { return r.git }

// Storer holds the objects that were fetched. Read from it only after a Fetch.
func (r *Repo) Storer() storer.EncodedObjectStorer { return r.store }

// Close removes the temporary files.
func (r *Repo) Close() error {
	if r.http != nil {
		r.http.close()
	}
	if r.dir == "" {
		return nil
	}
	return errors.Join(r.store.Close(), os.RemoveAll(r.dir))
}

// start makes the bare repository, by hand so that no template applies, and picks the transport.
func (r *Repo) start(ctx context.Context) error {
	if r.dir != "" {
		return nil
	}
	dir, err := makeBare(r.options.Scratch)
	if err != nil {
		return fmt.Errorf("cannot make room to fetch %s: %w", r.remote, err)
	}
	r.dir = dir
	r.reopen()
	if r.remote.IsHTTP() && (!gitremote.HasGit() || !r.binary(nil).Configured(ctx)) {
		r.http = newHTTPSession(r.remote)
	}
	return nil
}

func makeBare(parent string) (dir string, err error) {
	if parent != "" {
		if parent, err = filepath.Abs(parent); err != nil {
			return "", err
		}
		if err := os.MkdirAll(parent, 0o755); err != nil {
			return "", err
		}
	}
	if dir, err = os.MkdirTemp(parent, "git-"); err != nil {
		return "", err
	}
	err = errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		// Nothing here has to survive a crash.
		os.WriteFile(filepath.Join(dir, "config"), []byte("[core]\nbare = true\nfsync = none\n"), 0o600))
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return dir, err
}

// reopen makes go-git see the packs that are there now.
func (r *Repo) reopen() {
	if r.store.Storage != nil {
		_ = r.store.Close()
	}
	r.store.Storage = filesystem.NewStorageWithOptions(osfs.New(r.dir), cache.NewObjectLRU(objectCache),
		filesystem.Options{KeepDescriptors: true, ExclusiveAccess: true})
}

// Refs asks the remote for its branches and tags, once.
func (r *Repo) Refs(ctx context.Context) (*Refs, error) {
	if r.refs != nil {
		return r.refs, nil
	}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	listing, err := r.list(ctx)
	if err != nil {
		return nil, r.explain(ctx, err)
	}
	for _, id := range listing.IDs {
		if len(id) != idLength {
			return nil, fmt.Errorf("cannot fetch %s: repositories with SHA-256 object ids are not supported", r.remote)
		}
	}
	r.refs = newRefs(listing)
	return r.refs, nil
}

// Fetch brings the targets that are not yet present, without their history,
// and returns the commit of each. The error is fault.NotFound if the remote
// no longer has one.
func (r *Repo) Fetch(ctx context.Context, targets ...Target) ([]index.Commit, error) {
	for _, target := range targets {
		if !isID(target.Commit) || target.Object != "" && !isID(target.Object) {
			return nil, fault.Invalid.New("%s: %q is not a commit id", r.remote, target.Commit)
		}
	}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if err := r.bring(ctx, targets); err != nil {
		return nil, err
	}
	commits := make([]index.Commit, len(targets))
	for i, target := range targets {
		ids := r.lookup(target.Commit)
		if len(ids) == 0 {
			return nil, fault.Hint(fault.NotFound.New("%s has no commit %s", r.remote, target.Commit),
				"its history may have been rewritten; `git ls-remote %s` shows what it has now", r.remote)
		} else if len(ids) > 1 {
			return nil, fault.Hint(fault.Usage.New("%s has several commits that start with %s", r.remote, target.Commit), "give more of the id")
		}
		var err error
		if commits[i], err = r.git.Commit(ids[0]); err != nil {
			return nil, fmt.Errorf("%s: %w", r.remote, err)
		}
	}
	return commits, nil
}

// bring tries ever dearer ways to get the targets: by id, by the refs that lead to them now, and with all history.
func (r *Repo) bring(ctx context.Context, targets []Target) error {
	ids, short := r.missing(targets)
	if len(ids) == 0 && !short || r.history {
		return nil
	}
	if !short {
		err := r.fetch(ctx, ids)
		if !errors.Is(err, errRefused) {
			return r.explain(ctx, err)
		}
	}
	refs, err := r.Refs(ctx)
	if err != nil {
		return err
	}
	var tips []Target
	for _, target := range targets {
		if tip, ok := refs.tip(target.Commit); ok {
			tips = append(tips, tip)
		}
	}
	if ids, _ = r.missing(tips); len(tips) == len(targets) && len(ids) > 0 {
		if err := r.fetch(ctx, ids); !errors.Is(err, errRefused) {
			return r.explain(ctx, err)
		}
	}
	return r.explain(ctx, r.fetchHistory(ctx))
}

// missing returns the full ids that targets need and the repository lacks, and whether it lacks a short one.
func (r *Repo) missing(targets []Target) (ids []string, short bool) {
	set := map[string]bool{}
	for _, target := range targets {
		id := target.Object
		if id == "" {
			id = target.Commit
		}
		if len(r.lookup(id)) > 0 {
			continue
		}
		if len(id) < idLength {
			short = true
		} else {
			set[strings.ToLower(id)] = true
		}
	}
	return slices.Sorted(maps.Keys(set)), short
}

// lookup returns the object with a full id, or the commits that start with a short one.
func (r *Repo) lookup(id string) []plumbing.Hash {
	if hash := plumbing.NewHash(id); len(id) == idLength && r.store.HasEncodedObject(hash) == nil {
		return []plumbing.Hash{hash}
	} else if len(id) == idLength {
		return nil
	}
	id = strings.ToLower(id)
	padded := plumbing.NewHash((id + strings.Repeat("0", idLength))[:idLength])
	hashes, _ := r.store.HashesWithPrefix(padded[:len(id)/2])
	plumbing.HashesSort(hashes)
	return slices.DeleteFunc(slices.Compact(hashes), func(hash plumbing.Hash) bool {
		if !strings.HasPrefix(hash.String(), id) {
			return true
		}
		_, err := r.store.EncodedObject(plumbing.CommitObject, hash)
		return err != nil
	})
}

// explain keeps only the words of err, so that nothing can unwrap it to a credential.
func (r *Repo) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return err
	}
	// git does not always say that a disk is full, and has cleaned up by now.
	if roomErr := os.WriteFile(filepath.Join(r.dir, "room"), make([]byte, 1<<20), 0o600); roomErr != nil {
		return fault.Hint(fmt.Errorf("cannot make room to fetch %s: %w", r.remote, roomErr), "free some space there, or set SKILLPKG_CACHE to another folder")
	}
	explained := fmt.Errorf("cannot fetch %s: %.300s", r.remote, r.remote.Scrub(err.Error()))
	if !gitremote.HasGit() {
		return fault.Hint(explained, "install git: without it, only http(s) repositories that need no credential helper can be reached")
	}
	return fault.Hint(explained, "check the address and your access with `git ls-remote %s`", r.remote)
}
