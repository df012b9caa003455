package artifact

import "io"

// A Copy is an artifact that lies somewhere, open for reading. Nothing about
// it has been checked.
type Copy struct {
	Head
	Layer *io.SectionReader
	io.Closer
}

// OpenLayer returns a new reader from the start of the layer.
func (c *Copy) OpenLayer() io.Reader { return io.NewSectionReader(c.Layer, 0, c.Layer.Size()) }
