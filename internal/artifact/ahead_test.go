package artifact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestManyFilesPackLikeFew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := []File{NewFile(DocName, false, nil), NewFile("large", true, make([]byte, smallFile+1))}
		for i := range rapid.IntRange(stretchFiles-3, 3*stretchFiles).Draw(t, "count") {
			files = append(files, NewFile(fmt.Sprintf("notes/%03d", i), false, fmt.Append(nil, i)))
		}
		var packed bytes.Buffer
		layer, err := WriteLayer(&packed, "memo", files)
		if err != nil {
			t.Fatal(err)
		}
		got, err := LoadLayer(&packed, layer.Digest, "memo")
		if err != nil || len(got) != len(files) {
			t.Fatal(len(got), err)
		}
		for i, f := range got {
			content, _ := f.Read()
			if want, _ := files[i].Read(); f.Path != files[i].Path || !bytes.Equal(content, want) {
				t.Fatalf("%s differs from %s", f.Path, files[i].Path)
			}
		}

		bad := &files[rapid.IntRange(2, len(files)-1).Draw(t, "bad")]
		bad.Open = rapid.SampledFrom([]func() (io.ReadCloser, error){
			func() (io.ReadCloser, error) { return nil, errors.New("gone") },
			func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil },
			func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("grown")), nil },
			func() (io.ReadCloser, error) { return Hold([]byte("grown")), nil },
		}).Draw(t, "fault")
		if _, err := WriteLayer(io.Discard, "memo", files); err == nil || !strings.HasPrefix(err.Error(), bad.Path) {
			t.Fatalf("got %v for %s", err, bad.Path)
		}
	})
}
