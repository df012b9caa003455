package mcpserver

import (
	"bytes"
	"io"
	"os"

	"github.com/skillpkg/skillpkg/internal/fault"
)

var errLongResource = fault.TooLarge.New("over the limit of %d MiB for an MCP message, once encoded; read_skill_file gives it in parts", answerBytes>>20)

// A held file is a verified copy of a skill's file, which no edit can reach
// before it is sent. A large one is kept on disk.
type held struct {
	data    io.ReaderAt
	size    int64
	release func()
}

func hold(it item, path string) (*held, error) {
	h := &held{release: func() {}}
	err := it.Stream(path, func(r io.Reader, size int64) error {
		if size > answerBytes {
			return errLongResource
		} else if size <= largeBytes {
			data, err := io.ReadAll(r)
			h.data, h.size = bytes.NewReader(data), int64(len(data))
			return err
		}
		f, err := os.CreateTemp("", "skillpkg-resource-")
		if err != nil {
			return err
		}
		gone := os.Remove(f.Name()) == nil // Windows cannot while it is open
		h.data, h.release = f, func() {
			if _ = f.Close(); !gone {
				_ = os.Remove(f.Name())
			}
		}
		h.size, err = io.Copy(f, r)
		return err
	})
	if err != nil {
		h.release()
		return nil, err
	}
	return h, nil
}

func (h *held) content() io.Reader { return io.NewSectionReader(h.data, 0, h.size) }

// once returns a filling that sends the file and lets go of it.
func (h *held) once(as func(io.Reader) filling) filling {
	return func(w io.Writer) error {
		defer h.release()
		return as(h.content())(w)
	}
}
