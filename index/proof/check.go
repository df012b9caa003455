package proof

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Claim says that an artifact is what a tag releases. The tag's signature is still to be verified.
type Claim struct {
	TagObject []byte
	Tag       string // the name inside the tag object
	Commit    string
	Path      string // the skill's folder
}

// A Checker checks proofs. It hashes and parses an object that many proofs
// hold only once, but each proof must be whole. The zero value is ready, and
// safe for concurrent use.
type Checker struct{ memo memo }

// Check reports whether the artifact is exactly what the proof's tag releases
// under the config's name and version. It reads the whole layer, and holds it
// to info.Layer. Every error is a fault.Refused.
func (k *Checker) Check(content []byte, c *artifact.Copy, info *artifact.Info, o Options) (*Claim, error) {
	return k.check(content, info, o, func(e *evidence) error { return c.ReadFiles(info, e.addFile) })
}

func (k *Checker) check(content []byte, info *artifact.Info, o Options, addFiles func(*evidence) error) (*Claim, error) {
	e, tag, err := k.open(content)
	var t tagged
	if err == nil {
		t, err = peel(tag, e.object)
	}
	if err != nil {
		return nil, fault.Refused.New("the proof of its signed tag: %w", err)
	}
	if string(t.commit) != info.Origin.Commit {
		err = fmt.Errorf("the tag is on commit %.12s, not %.12q", t.commit, info.Origin.Commit)
	} else if err = addFiles(e); err == nil {
		err = e.examine(newRelease(e, t, info.Config, info.Origin), o)
	}
	if err != nil {
		return nil, fault.Refused.New("it does not match the signed tag %.200q: %w", t.name, err)
	}
	return &Claim{tag.content, t.name, string(t.commit), info.Origin.Path}, nil
}

func (k *Checker) open(content []byte) (e *evidence, tag object, err error) {
	objects, err := decode(content)
	if err != nil {
		return nil, tag, err
	}
	e = &evidence{objects: make(map[index.ID]*parsed, len(objects)), blobs: map[index.ID]*layerFile{}, files: map[string]*layerFile{}}
	for _, o := range objects[1:] {
		p, err := k.memo.parse(o)
		if err != nil {
			return nil, tag, err
		}
		e.objects[p.id] = p
	}
	return e, objects[0], nil
}

// evidence is the objects of one proof and the files of its layer, each under
// the id that it hashes to. It is all that the packer gets to see.
type evidence struct {
	objects map[index.ID]*parsed
	blobs   map[index.ID]*layerFile
	files   map[string]*layerFile
}

type layerFile struct {
	id         index.ID
	executable bool
	size       int64
	content    []byte // if isKept
}

// isKept says which files of the layer the checker keeps in memory. It is part
// of the format: any other blob that the packer opens must be in the proof.
func isKept(f artifact.File) bool {
	return f.Size <= 512 || f.Path == skill.DocFile || f.Path == skill.ConfigFile && f.Size <= skill.MaxConfigBytes
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (e *evidence) addFile(f artifact.File, content io.Reader) (err error) {
	file, h := &layerFile{executable: f.Executable, size: f.Size}, newHash()
	h.Write(appendHeader(nil, "blob", f.Size))
	if isKept(f) {
		file.content, err = artifact.Load(content, f.Size)
		h.Write(file.content)
	} else {
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		_, err = io.CopyBuffer(h, content, buffer[:])
	}
	if err == nil {
		file.id, err = sum(h)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", f.Path, err)
	}
	if e.files[f.Path] = file; e.blobs[file.id] == nil || file.content != nil {
		e.blobs[file.id] = file
	}
	return nil
}

// A lack is an object that is not at hand. It has no fault.Kind, so the packer
// stops at it and never takes it for a file to leave out.
type lack struct{ kind string }

func (l lack) Error() string {
	if l.kind == "blob" {
		return "the signed file was changed or removed"
	}
	return "a git " + l.kind + " is missing from the proof"
}

func (e *evidence) object(id index.ID) (object, error) {
	if p := e.objects[id]; p != nil {
		return p.object, nil
	}
	return object{}, lack{"commit"}
}

func (e *evidence) Tree(id index.ID) ([]index.Entry, error) {
	if p := e.objects[id]; p != nil && p.kind == "tree" {
		return p.entries, nil
	}
	return nil, lack{"tree"}
}

func (e *evidence) Size(id index.ID) (int64, error) {
	if f := e.blobs[id]; f != nil {
		return f.size, nil
	} else if p := e.objects[id]; p != nil && p.kind == "blob" {
		return int64(len(p.content)), nil
	}
	return 0, lack{"blob"}
}

func (e *evidence) Open(id index.ID, _ int64) (io.ReadCloser, error) {
	if f := e.blobs[id]; f != nil && f.content != nil {
		return artifact.Hold(f.content), nil
	} else if p := e.objects[id]; p != nil && p.kind == "blob" {
		return artifact.Hold(p.content), nil
	}
	return nil, lack{"blob"}
}

func (e *evidence) examine(r release, o Options) error {
	s, err := r.load()
	if err != nil {
		return err
	}
	tag, open, err := r.readTag(s, o.TagPrefix)
	if err == nil && open && !o.AnyScheme {
		_, err = r.checkNamesNoSkill(tag)
	}
	if err == nil && !o.Named {
		err = r.checkOffered(s)
	}
	if err != nil {
		return err
	}
	pkg, err := r.tree.Pack(s)
	if err != nil {
		return err
	}
	if err := e.compare(pkg); err != nil {
		return err
	}
	return r.checkDependencies(s, tag, o.Unranged)
}

// compare uses up e.files.
func (e *evidence) compare(pkg *index.Package) error {
	for i, signed := range pkg.Files {
		switch got := e.files[signed.Path]; {
		case got == nil:
			return fmt.Errorf("%q was removed", signed.Path)
		case got.id != pkg.Blobs[i]:
			return fmt.Errorf("%q was changed", signed.Path)
		case got.executable != signed.Executable:
			return fmt.Errorf("the mode of %q was changed", signed.Path)
		}
		delete(e.files, signed.Path)
	}
	if len(e.files) > 0 {
		return fmt.Errorf("%q was added", slices.Min(slices.Collect(maps.Keys(e.files))))
	}
	return nil
}

// A parsed is an object that has been hashed.
type parsed struct {
	object
	id      index.ID
	entries []index.Entry // of a tree, sorted as the packer wants them
}

// A memo finds objects by their bytes, which is far quicker than to hash them.
type memo struct {
	mu      sync.Mutex
	objects map[string]*parsed
	bytes   int
}

const memoBytes = 16 << 20

func (m *memo) parse(o object) (p *parsed, err error) {
	m.mu.Lock()
	p = m.objects[string(o.raw)]
	m.mu.Unlock()
	if p != nil {
		return p, nil
	}
	h := newHash()
	h.Write(o.raw)
	p = &parsed{object: newObject(o.kind, o.content)} // a copy, which lets go of the proof
	if p.id, err = sum(h); err == nil && o.kind == "tree" {
		p.entries, err = index.ParseTree(o.content)
		slices.SortFunc(p.entries, index.CompareEntries)
	}
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil || m.bytes > memoBytes {
		m.objects, m.bytes = map[string]*parsed{}, 0
	}
	m.objects[string(o.raw)] = p
	m.bytes += 256 + 2*len(o.raw) + 128*len(p.entries)
	return p, nil
}
