package artifact

import (
	"io"
	"iter"
	"slices"
	"sync"
)

// A stretch of files is read at once, on another processor. That pays only
// for many small ones, and a large one waits its turn so that it can stream.
const (
	stretchFiles = 64
	smallFile    = 64 << 10
)

// readAhead yields the files in order. While one stretch of them is used, the
// next is read.
func readAhead(files []File) iter.Seq[File] {
	if len(files) <= stretchFiles {
		return slices.Values(files)
	}
	return func(yield func(File) bool) {
		ready, stop := make(chan []File), make(chan struct{})
		var reader sync.WaitGroup
		reader.Go(func() {
			defer close(ready)
			for stretch := range slices.Chunk(files, stretchFiles) {
				select {
				case ready <- loadSmall(stretch):
				case <-stop:
					return
				}
			}
		})
		defer reader.Wait() // so that no file is opened after we return
		defer close(stop)
		for stretch := range ready {
			for _, f := range stretch {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// loadSmall leaves a file that it cannot read, or whose size is wrong, to fail in its turn.
func loadSmall(files []File) []File {
	files = slices.Clone(files)
	for i, f := range files {
		if f.Size > smallFile {
			continue
		}
		r, err := f.Open()
		if err != nil {
			continue
		}
		content, err := Load(r, f.Size)
		if held, ok := r.(*Held); err == nil && (ok && held.Size() == f.Size || atEnd(r)) {
			files[i] = NewFile(f.Path, f.Executable, content)
		}
		_ = r.Close() // it was only read
	}
	return files
}

func atEnd(r io.Reader) bool {
	_, err := io.ReadFull(r, make([]byte, 1))
	return err == io.EOF
}
