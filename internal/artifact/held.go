package artifact

import (
	"bytes"
	"io"
)

// Held is content that is in memory already, which readers need not copy.
type Held struct {
	bytes.Reader
	data []byte
}

// Hold returns a reader of data, which nobody may change from now on.
func Hold(data []byte) *Held {
	h := &Held{data: data}
	h.Reset(data)
	return h
}

// Close does nothing.
func (*Held) Close() error { return nil }

// Load returns the size bytes of content, which the caller must not change.
func Load(content io.Reader, size int64) ([]byte, error) {
	if h, ok := content.(*Held); ok && int64(h.Len()) == size && h.Size() == size {
		return h.data, nil
	}
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	return data, err
}
