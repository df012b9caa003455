package proof

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// A Builder makes the proofs of one signed tag. It is safe for concurrent use.
type Builder struct {
	Unranged bool // as in Options

	git     *index.Git
	prefix  string
	tagged  tagged
	start   []byte // of every proof: up to the commit
	checker Checker

	mu    sync.Mutex
	trees map[index.ID]*parsed

	surveyOnce sync.Once
	survey     map[index.ID]bool // see surveyFor
}

// NewBuilder returns the builder for what a tag's ref points at, or nil if
// that is no signed tag object. A signature that is wrong on its face is a
// fault.Invalid. The tag is read in the scheme tagPrefix, if there is one.
func NewBuilder(git *index.Git, ref plumbing.Hash, tagPrefix string) (*Builder, error) {
	b := &Builder{git: git, prefix: tagPrefix, start: []byte(magic), trees: map[index.ID]*parsed{}}
	add := func(id index.ID) (object, error) {
		o, err := b.read(id)
		b.start = append(b.start, o.raw...)
		return o, err
	}
	tag, err := add(index.ID(ref.String()))
	if err != nil || tag.kind != "tag" || !trust.IsSignedTag(tag.content) {
		return nil, err
	}
	if _, err = trust.TagSigner(tag.content); err == nil {
		b.tagged, err = peel(tag, add)
	}
	if err != nil {
		return nil, fault.Invalid.New("%w", err)
	}
	return b, nil
}

func (b *Builder) read(id index.ID) (object, error) {
	kind, content, err := b.git.Object(id, maxBytes)
	if err != nil {
		return object{}, err
	}
	return newObject(kind.String(), content), nil
}

func (b *Builder) tree(id index.ID) (*parsed, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trees[id] == nil {
		o, err := b.read(id)
		if err == nil {
			b.trees[id], err = b.checker.memo.parse(o)
		}
		if err != nil {
			return nil, err
		}
	}
	return b.trees[id], nil
}

// Build returns the proof for a release of the tag, once it has passed the
// check that a client will make, with the files as git holds them.
func (b *Builder) Build(config artifact.Config, origin artifact.Origin) ([]byte, error) {
	reads := b.newRecorder()
	r := newRelease(reads, b.tagged, config, origin)
	s, err := r.load()
	if err != nil {
		return nil, err
	}
	pkg, err := r.tree.Pack(s)
	if err != nil {
		return nil, err
	}
	// These are run for what they read; the check below gives the verdict. A
	// client may not know the scheme, so the tag is read without it.
	tag, open, err := r.readTag(s, "")
	if err == nil && open && b.prefix != "" {
		maps.Copy(reads.ids, b.surveyFor(tag, origin))
	}
	_, _ = r.checkOffered(s), r.checkDependencies(s, tag, true)

	for i, f := range pkg.Files {
		if id := pkg.Blobs[i]; isKept(f) || !reads.ids[id] {
			delete(reads.ids, id)
		}
	}
	content, err := b.encode(reads.ids, maxBytes)
	if err != nil {
		return nil, err
	}
	_, err = b.checker.check(content, &artifact.Info{Config: config, Origin: origin}, Options{TagPrefix: b.prefix, Named: true, Unranged: b.Unranged}, func(e *evidence) error {
		return addPackage(e, pkg, reads)
	})
	if err != nil {
		return nil, err
	}
	return content, nil
}

// addPackage stands in for reading the layer, whose files' ids git already knows.
func addPackage(e *evidence, pkg *index.Package, reads *recorder) error {
	for i, f := range pkg.Files {
		file := &layerFile{id: pkg.Blobs[i], executable: f.Executable, size: f.Size}
		if isKept(f) {
			file.content = reads.opened[file.id]
		}
		if e.files[f.Path] = file; e.blobs[file.id] == nil || file.content != nil {
			e.blobs[file.id] = file
		}
	}
	return nil
}

func (b *Builder) encode(ids map[index.ID]bool, limit int) ([]byte, error) {
	parts, size := [][]byte{b.start}, len(b.start)
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		b.mu.Lock()
		p := b.trees[id]
		b.mu.Unlock()
		if p == nil {
			o, err := b.read(id)
			if err != nil {
				return nil, err
			}
			p = &parsed{object: o}
		}
		if parts, size = append(parts, p.raw), size+len(p.raw); size > limit {
			return nil, fault.TooLarge.New("the proof would be over the limit of %d MiB", limit>>20)
		}
	}
	return slices.Concat(parts...), nil
}

// maxSurveyBytes is low because every skill of the tag carries the survey.
const maxSurveyBytes = 256 << 10

// surveyFor returns the objects that show that a tag in a scheme of its own
// names no skill. It returns none if they are too many, or would give away a
// SKILL.md that is not published; the user then has to name the scheme.
func (b *Builder) surveyFor(tag index.Tag, origin artifact.Origin) map[index.ID]bool {
	b.surveyOnce.Do(func() {
		reads := b.newRecorder()
		d, err := newRelease(reads, b.tagged, artifact.Config{}, origin).checkNamesNoSkill(tag)
		if err != nil || len(d.Hidden)+len(d.Problems) > 0 {
			return
		}
		if _, err := b.encode(reads.ids, maxSurveyBytes); err == nil {
			b.survey = reads.ids
		}
	})
	return b.survey
}

// A recorder notes which objects are read through it, by one goroutine.
type recorder struct {
	builder *Builder
	ids     map[index.ID]bool // false if only the size was asked for
	opened  map[index.ID][]byte
}

func (b *Builder) newRecorder() *recorder {
	return &recorder{b, map[index.ID]bool{}, map[index.ID][]byte{}}
}

func (r *recorder) Tree(id index.ID) ([]index.Entry, error) {
	p, err := r.builder.tree(id)
	if err != nil {
		return nil, err
	} else if p.kind != "tree" {
		return nil, errors.New("a folder of the tag's commit is no git tree")
	}
	r.ids[id] = true
	return slices.Clone(p.entries), nil
}

func (r *recorder) Size(id index.ID) (int64, error) {
	if !r.ids[id] {
		r.ids[id] = false
	}
	return r.builder.git.Objects().Size(id)
}

func (r *recorder) Open(id index.ID, _ int64) (io.ReadCloser, error) {
	if r.opened[id] == nil {
		o, err := r.builder.read(id)
		if err != nil {
			return nil, err
		} else if o.kind != "blob" {
			return nil, fmt.Errorf("git object %s is no blob", id)
		}
		r.ids[id], r.opened[id] = true, o.content
	}
	return artifact.Hold(r.opened[id]), nil
}
