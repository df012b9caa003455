package index

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	maxTagNesting  = 16
	maxCommitBytes = 4 << 20
	largeBlob      = 1 << 20
)

// Git is a Repo over go-git's objects.
type Git struct {
	*Repo
	store *gitObjects
}

// OpenGit reads a repository from a go-git storer, which nothing else may use
// meanwhile. For one on disk, set KeepDescriptors, or every read opens a pack.
func OpenGit(s storer.EncodedObjectStorer, name string) *Git {
	store := &gitObjects{storer: s}
	return &Git{NewRepo(store, name), store}
}

// A Commit is a git commit.
type Commit struct {
	ID   string    // in hex
	Time time.Time // the committer's, in UTC
	Root ID        // its tree, for Repo.Tree
}

// Commit returns the commit that id names, directly or through annotated tags.
// The error is fault.Invalid if it names something else.
func (g *Git) Commit(id plumbing.Hash) (Commit, error) {
	g.store.mu.Lock()
	defer g.store.mu.Unlock()
	for range maxTagNesting {
		o, err := g.store.object(id, maxCommitBytes)
		if err != nil {
			return Commit{}, err
		}
		switch o.Type() {
		case plumbing.TagObject:
			var tag object.Tag
			if err := tag.Decode(o); err != nil {
				return Commit{}, fault.Invalid.New("git tag %s: %w", id, err)
			}
			id = tag.Target
		case plumbing.CommitObject:
			var c object.Commit
			if err := c.Decode(o); err != nil {
				return Commit{}, fault.Invalid.New("git commit %s: %w", id, err)
			}
			return Commit{id.String(), c.Committer.When.UTC(), ID(c.TreeHash.String())}, nil
		default:
			return Commit{}, fault.Invalid.New("%s is a %s, not a commit", id, o.Type())
		}
	}
	return Commit{}, fault.Invalid.New("tags are nested more than %d deep", maxTagNesting)
}

// Object returns the type and content of a git object of at most limit bytes.
// Any goroutine may call it.
func (g *Git) Object(id ID, limit int64) (plumbing.ObjectType, []byte, error) {
	g.store.mu.Lock()
	defer g.store.mu.Unlock()
	o, err := g.store.object(plumbing.NewHash(string(id)), limit)
	if err != nil {
		return 0, nil, err
	}
	data, err := contentOf(o, o.Type())
	return o.Type(), data, err
}

// gitObjects has a lock because go-git is not safe even for concurrent reads.
type gitObjects struct {
	mu     sync.Mutex
	storer storer.EncodedObjectStorer
	direct *filesystem.Storage // see stream

	// A new version of a skill is packed whole, though most of its files are the last one's.
	keepsBlobs bool
	blobs      memo[ID, []byte]
}

func (g *gitObjects) Tree(id ID) ([]Entry, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	o, err := g.object(plumbing.NewHash(string(id)), maxTreeBytes)
	if err != nil {
		return nil, err
	}
	data, err := contentOf(o, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	return ParseTree(data)
}

func (g *gitObjects) Size(id ID) (int64, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.size(plumbing.NewHash(string(id)))
}

func (g *gitObjects) Open(id ID, size int64) (io.ReadCloser, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if data, ok := g.blobs.get(id); ok {
		return artifact.Hold(data), nil
	}
	hash := plumbing.NewHash(string(id))
	if size > artifact.MaxBytes {
		return nil, errTooLarge(hash, artifact.MaxBytes)
	} else if size > largeBlob {
		if r := g.stream(hash); r != nil {
			return r, nil
		}
	}
	o, err := g.load(hash)
	if err != nil {
		return nil, err
	}
	data, err := contentOf(o, plumbing.BlobObject)
	if err != nil {
		return nil, err
	}
	if g.keepsBlobs && size <= largeBlob {
		g.blobs.put(id, data, len(data))
	}
	return artifact.Hold(data), nil
}

// stream opens a large blob that lies whole on disk. For a delta, and after any fault, it returns
// nil, and load loads it or names the fault. It takes a storer of its own, since one that streams
// does so with deltas too: outside our lock, and inflating the base anew for each step back.
func (g *gitObjects) stream(id plumbing.Hash) io.ReadCloser {
	disk, ok := g.storer.(interface{ Filesystem() billy.Filesystem })
	if !ok {
		return nil
	}
	if g.direct == nil || g.direct.HasEncodedObject(id) != nil { // a fetch may have brought a pack
		g.direct = filesystem.NewStorageWithOptions(disk.Filesystem(), cache.NewObjectLRU(0), filesystem.Options{LargeObjectThreshold: largeBlob})
	}
	o, err := g.direct.DeltaObject(plumbing.BlobObject, id)
	if _, isDelta := o.(plumbing.DeltaObject); isDelta || err != nil {
		return nil
	}
	r, err := o.Reader()
	if err != nil {
		return nil
	}
	return r
}

// object asks for the size first, as go-git would load an object of any size.
func (g *gitObjects) object(id plumbing.Hash, limit int64) (plumbing.EncodedObject, error) {
	if size, err := g.size(id); err != nil {
		return nil, err
	} else if size > limit {
		return nil, errTooLarge(id, limit)
	}
	return g.load(id)
}

func errTooLarge(id plumbing.Hash, limit int64) error {
	return fault.TooLarge.New("git object %s is larger than the limit of %d MiB", id, limit>>20)
}

func (g *gitObjects) size(id plumbing.Hash) (int64, error) {
	size, err := g.storer.EncodedObjectSize(id)
	if err != nil {
		return 0, fmt.Errorf("git object %s: %w", id, err)
	}
	return size, nil
}

func (g *gitObjects) load(id plumbing.Hash) (plumbing.EncodedObject, error) {
	o, err := g.storer.EncodedObject(plumbing.AnyObject, id)
	if err != nil {
		return nil, fmt.Errorf("git object %s: %w", id, err)
	}
	return o, nil
}

func contentOf(o plumbing.EncodedObject, want plumbing.ObjectType) ([]byte, error) {
	if o.Type() != want {
		return nil, fault.Invalid.New("git object %s is a %s, not a %s", o.Hash(), o.Type(), want)
	}
	r, err := o.Reader()
	if err != nil {
		return nil, fmt.Errorf("git object %s: %w", o.Hash(), err)
	}
	defer func() { _ = r.Close() }()
	data := make([]byte, o.Size())
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, fmt.Errorf("git object %s: %w", o.Hash(), err)
	}
	return data, nil
}
