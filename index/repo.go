package index

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Repo reads skills from objects, and remembers its work by object id so
// that the next commit costs only what changed.
type Repo struct {
	objects Objects
	name    string
	byPath  bool // ids are paths, and say nothing of content

	listings memo[ID, listing]
	sizes    memo[ID, int64]
	pointers memo[ID, bool]
	targets  memo[ID, string]
	fronts   memo[ID, *front]
	plugins  memo[ID, *pluginFile]
	scans    memo[scanKey, *scan]
	skills   memo[place, *loaded]
	packages memo[place, *packed]
}

// NewRepo returns a Repo over objects. A skill at the root that gives itself
// no name takes this one; see [RepoName].
func NewRepo(objects Objects, name string) *Repo {
	return &Repo{objects: objects, name: name}
}

// Objects returns what the repository is read from.
func (r *Repo) Objects() Objects { return r.objects }

// RepoName returns the last part of a git URL or path, without ".git".
func RepoName(url string) string {
	url = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(url, `/\`), ".git"), `/\`)
	return url[strings.LastIndexAny(url, `/\:`)+1:]
}

// A Tree is a repository at one commit, or a local folder. Paths in it are
// slash-separated, and its root is ".".
type Tree struct {
	repo *Repo
	root ID

	work      int // see spend
	discovery *Discovery
	packed    map[*Skill]*packed
	pluginsAt map[string][]plugin
}

// Tree returns the repository whose root is the tree with this id.
func (r *Repo) Tree(root ID) *Tree {
	return &Tree{repo: r, root: root, packed: map[*Skill]*packed{}, pluginsAt: map[string][]plugin{}}
}

// List returns the entries of a folder, which the caller must not change, or
// none if dir is no folder that can be read.
func (t *Tree) List(dir string) []Entry {
	to, _, err := t.follow(dir)
	if err != nil || to.kind != KindTree {
		return nil
	}
	entries, _ := t.repo.list(to.id)
	return entries
}

// maxWork bounds the time and memory that all the skills of a tree take
// together. The unit is one folder entry.
const maxWork = 2_000_000

var errTooMuch = errors.New("the repository is too large: its skills expand to more than 2,000,000 files or 1 GB of SKILL.md")

func (t *Tree) spend(work int) error {
	if t.work += work; t.work > maxWork {
		return fault.TooLarge.New("%w", errTooMuch)
	}
	return nil
}

// A Problem is something in a repository that was passed over.
type Problem struct {
	Path    string // in the repository
	Err     error  // the cause, with hints
	Skipped bool   // a whole skill or folder is missing for it, not just a file
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %v", p.Path, p.Err) }
func (p Problem) Unwrap() error { return p.Err }

func skipped(path string, err error) Problem {
	if p, ok := errors.AsType[Problem](err); ok {
		path, err = p.Path, p.Err
	}
	return Problem{path, err, true}
}

// isFatal tells a failure to read the repository from a fault of one skill.
func isFatal(err error) bool {
	if err == nil {
		return false
	}
	kind := fault.KindOf(err)
	return kind != fault.Invalid && kind != fault.TooLarge || errors.Is(err, errTooMuch)
}

func (r *Repo) list(id ID) (listing, error) {
	if l, ok := r.listings.get(id); ok {
		return l, nil
	}
	entries, err := r.objects.Tree(id)
	if err != nil {
		return nil, err
	}
	l, err := newListing(entries)
	if err != nil {
		return nil, err
	}
	weight := 0
	for _, e := range l {
		weight += 128 + len(e.Name)
	}
	r.listings.put(id, l, weight)
	return l, nil
}

func (r *Repo) size(id ID) (int64, error) {
	size, ok := r.sizes.get(id)
	if ok {
		return size, nil
	}
	size, err := r.objects.Size(id)
	if err == nil {
		r.sizes.put(id, size, 0)
	}
	return size, err
}

// read returns a blob, unless it is longer than limit.
func (r *Repo) read(id ID, limit int64) ([]byte, error) {
	size, err := r.size(id)
	if err != nil {
		return nil, err
	}
	if size > limit {
		if limit >= 1<<20 {
			return nil, fault.TooLarge.New("larger than the limit of %d MiB", limit>>20)
		}
		return nil, fault.TooLarge.New("larger than the limit of %d KiB", limit>>10)
	}
	return readBlob(r.objects, id, size)
}

func readBlob(objects Objects, id ID, size int64) ([]byte, error) {
	blob, err := objects.Open(id, size)
	if err != nil {
		return nil, err
	}
	defer func() { _ = blob.Close() }()
	return artifact.Load(blob, size)
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return dir == "." || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}
