package artifact

import (
	"cmp"
	"io"
)

// A Stream passes each of a skill's files to visit, on the terms of ReadLayer.
// It can be run again, which is how a skill is compared or changed without
// being held in memory.
type Stream func(visit func(f File, content io.Reader) error) error

// StreamOf opens the files one at a time.
func StreamOf(files []File) Stream {
	return func(visit func(File, io.Reader) error) error {
		for _, f := range files {
			content, err := f.Open()
			if err != nil {
				return err
			}
			if err := cmp.Or(visit(f, content), content.Close()); err != nil {
				return err
			}
		}
		return nil
	}
}

// List returns all the files, and loads those that it is told to. The others have no Open.
func (s Stream) List(load func(path string) bool) ([]File, error) {
	var files []File
	err := s(func(f File, content io.Reader) (err error) {
		if f.Open = nil; load(f.Path) {
			data := make([]byte, f.Size)
			_, err = io.ReadFull(content, data)
			f = NewFile(f.Path, f.Executable, data)
		}
		files = append(files, f)
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// Fill streams files, in no set order. Those that have no Open get their content from s.
func (s Stream) Fill(files []File) Stream {
	var own []File
	unread := map[string]File{}
	for _, f := range files {
		if f.Open == nil {
			unread[f.Path] = f
		} else {
			own = append(own, f)
		}
	}
	return func(visit func(File, io.Reader) error) error {
		if len(unread) > 0 {
			err := s(func(f File, content io.Reader) error {
				if f, ok := unread[f.Path]; ok {
					return visit(f, content)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return StreamOf(own)(visit)
	}
}
