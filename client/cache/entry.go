package cache

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// An entry is an artifact's frame. The frame does not give the layer's length,
// which is unknown when it is written: the layer is the rest of the file.

// smallEntry bounds the entries that are handled in memory, with one read or write. Most skills fit.
const smallEntry = 64 << 10

// quick means nothing to a file, but spares os four calls to set and unset it.
const quick = syscall.O_NONBLOCK

// A room is the memory for a small entry.
type room struct {
	bytes  []byte
	writer *bufio.Writer // which fills bytes
}

var rooms = sync.Pool{New: func() any {
	w := bufio.NewWriterSize(nil, smallEntry)
	return &room{w.AvailableBuffer()[:smallEntry], w}
}}

func (r *room) Close() error {
	rooms.Put(r)
	return nil
}

// Get opens the artifact stored under key. The error is fs.ErrNotExist if
// there is none, and a fault.Refused if the file is damaged.
func (c *Cache) Get(key artifact.Digest) (*artifact.Copy, error) {
	if !key.Valid() {
		return nil, fs.ErrNotExist
	}
	if f, err := os.OpenFile(c.path(key), os.O_RDONLY|quick, 0); err == nil {
		size, _ := f.Seek(0, io.SeekEnd) // without a size, it reads as damaged
		return read(io.NewSectionReader(f, 0, size), f)
	}
	if e, ok := c.findPacked(key); ok {
		if f, err := c.packs.file(e.pack); err == nil {
			return read(io.NewSectionReader(f, e.start, e.size), io.NopCloser(nil))
		}
	}
	return nil, fs.ErrNotExist
}

// read takes charge of closer.
func read(file *io.SectionReader, closer io.Closer) (_ *artifact.Copy, err error) {
	var entry io.ReaderAt = file
	size := file.Size()
	if size <= smallEntry {
		r := rooms.Get().(*room)
		_, err = file.ReadAt(r.bytes[:size], 0)
		closer.Close()
		entry, closer = bytes.NewReader(r.bytes[:size]), r
	}
	frame := io.NewSectionReader(entry, 0, size)
	var head artifact.Head
	if err == nil {
		head, _, err = artifact.ReadFrame(frame)
	}
	if err != nil {
		closer.Close()
		return nil, fault.Refused.New("the file is damaged: %w", err)
	}
	start, _ := frame.Seek(0, io.SeekCurrent) // cannot fail
	return &artifact.Copy{Head: head, Layer: io.NewSectionReader(entry, start, size-start), Closer: closer}, nil
}

// A Pending artifact can be read, but others cannot find it yet.
type Pending struct {
	artifact.Copy
	spill
	small []byte // the whole entry, unless it has spilled
}

// A spill is a temporary file that is made when first written to.
type spill struct {
	cache *Cache
	file  *os.File
	size  int64
}

func (s *spill) Write(data []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.cache.scratch(), ""); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(data)
	s.size += int64(n)
	return n, err
}

// Receive takes in an artifact. A large one goes to disk, and never sits in
// memory. The caller must have a Batch keep it, or Discard it.
func (c *Cache) Receive(head artifact.Head, writeLayer func(io.Writer) error) (*Pending, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	r := rooms.Get().(*room)
	p := &Pending{Copy: artifact.Copy{Head: head, Closer: r}, spill: spill{cache: c}}
	w := r.writer
	w.Reset(&p.spill)
	frame := head.AppendFrame(w.AvailableBuffer(), 0)
	_, err := w.Write(frame)
	if err == nil {
		err = writeLayer(w)
	}
	if err == nil && p.file != nil {
		err = w.Flush()
	}
	if err != nil {
		p.Discard()
		return nil, err
	}
	if start := int64(len(frame)); p.file != nil {
		p.Layer = io.NewSectionReader(p.file, start, p.size-start)
	} else {
		p.small = r.bytes[:w.Buffered()]
		p.Layer = io.NewSectionReader(bytes.NewReader(p.small), start, int64(len(p.small))-start)
	}
	return p, nil
}

// keepAlone stores the artifact in a file of its own.
func (p *Pending) keepAlone(key artifact.Digest) error {
	path := p.cache.path(key)
	if p.file == nil {
		// By way of a temporary file, a small entry would cost twice as much.
		// Whoever finds it half-written takes it for damaged, and fetches their own.
		if err := create(path, p.small); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := p.Write(p.small); err != nil {
			return err
		}
	}
	if err := p.file.Close(); err != nil {
		return err
	}
	err := os.Rename(p.file.Name(), path)
	if err == nil {
		p.file = nil
	} else if isFile(path) {
		return nil // Windows cannot replace a file that another process is reading. That copy will do.
	}
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func create(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|quick, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// Discard closes the artifact and deletes it.
func (p *Pending) Discard() {
	p.Close()
	if p.file != nil {
		p.file.Close()
		os.Remove(p.file.Name())
	}
}
