package cache

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// A Spool is a temporary file that holds many pieces, which is far cheaper
// than a file for each. It is safe for concurrent use.
type Spool struct {
	file *os.File
	end  atomic.Int64
}

// NewSpool returns an empty spool, which the caller must close.
func (c *Cache) NewSpool() (*Spool, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(c.scratch(), "")
	if err != nil {
		return nil, err
	}
	return &Spool{file: f}, nil
}

// Add sets aside room for a piece of at most size bytes, has write fill it, and returns a reader of the room.
func (s *Spool) Add(size int64, write func(io.Writer) error) (*io.SectionReader, error) {
	start := s.end.Add(size) - size
	return io.NewSectionReader(s.file, start, size), write(io.NewOffsetWriter(s.file, start))
}

// Close deletes the spool.
func (s *Spool) Close() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }
