package artifact

import (
	"io"
	"sync"
)

// A Copy is an artifact that lies somewhere, open for reading. Nothing about
// it has been checked. It is for one goroutine.
type Copy struct {
	Head
	Layer  *io.SectionReader
	Closer io.Closer

	unpacked *unpacked
}

// unpacked holds the files of a small layer that has passed ReadLayer.
type unpacked struct {
	layer   Digest // empty unless all the files are here
	folder  string
	files   []File
	content []byte // of each file in turn
}

const maxUnpacked = 128 << 10

var unpackeds = sync.Pool{New: func() any { return &unpacked{content: make([]byte, 0, maxUnpacked)} }}

// OpenLayer returns a new reader from the start of the layer.
func (c *Copy) OpenLayer() io.Reader { return io.NewSectionReader(c.Layer, 0, c.Layer.Size()) }

// ReadFiles is ReadLayer for the layer that info names. An install may go over
// the files several times, so a small layer is hashed and unpacked only once.
// What visit gets from Load is valid until the next call, or Close.
func (c *Copy) ReadFiles(info *Info, visit func(File, io.Reader) error) error {
	if c.unpacked == nil {
		c.unpacked = unpackeds.Get().(*unpacked)
	}
	u := c.unpacked
	if u.layer != "" && u.layer == info.Layer.Digest && u.folder == info.Folder {
		return u.replay(visit)
	}
	u.layer, u.files, u.content = "", u.files[:0], u.content[:0]
	fits := true
	err := ReadLayer(c.OpenLayer(), info.Layer.Digest, info.Folder, func(f File, content io.Reader) error {
		start := len(u.content)
		if fits = fits && f.Size <= int64(maxUnpacked-start); !fits {
			return visit(f, content)
		}
		u.files, u.content = append(u.files, f), u.content[:start+int(f.Size)]
		if _, err := io.ReadFull(content, u.content[start:]); err != nil {
			return err
		}
		return visit(f, Hold(u.content[start:]))
	})
	if err == nil && fits {
		u.layer, u.folder = info.Layer.Digest, info.Folder
	}
	return err
}

func (u *unpacked) replay(visit func(File, io.Reader) error) error {
	rest := u.content
	for _, f := range u.files {
		if err := visit(f, Hold(rest[:f.Size])); err != nil {
			return err
		}
		rest = rest[f.Size:]
	}
	return nil
}

// Close ends the use of the layer. The head stays valid. A second call does
// nothing, since by then the layer's memory may be another copy's.
func (c *Copy) Close() error {
	if c.Closer == nil {
		return nil
	}
	if c.unpacked != nil {
		c.unpacked.layer = ""
		unpackeds.Put(c.unpacked)
	}
	closer := c.Closer
	c.Layer, c.Closer, c.unpacked = nil, nil, nil
	return closer.Close()
}
