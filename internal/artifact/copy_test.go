package artifact

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func TestEveryPassOverACopyGivesItsFiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := []File{NewFile(DocName, false, []byte("x"))}
		for i := range rapid.IntRange(0, 3).Draw(t, "files") {
			size := rapid.SampledFrom([]int{0, 700, maxUnpacked - 1, maxUnpacked}).Draw(t, "size")
			depth := rapid.SampledFrom([]int{0, 4}).Draw(t, "depth")
			files = append(files, NewFile(fmt.Sprintf("d%d/%sf", i, strings.Repeat(strings.Repeat("财", 80)+"/", depth)), i == 1, bytes.Repeat([]byte{byte(i)}, size)))
		}
		var packed bytes.Buffer
		layer, err := WriteLayer(&packed, "memo", files)
		if err != nil || layer.Size > LayerBound(files) {
			t.Fatalf("%v, %v; the bound is %d", layer, err, LayerBound(files))
		}
		c := &Copy{Layer: io.NewSectionReader(bytes.NewReader(packed.Bytes()), 0, layer.Size), Closer: Hold(nil)}
		defer c.Close()
		read := func(info Info) (got []File, err error) {
			err = c.ReadFiles(&info, func(f File, content io.Reader) error {
				data, err := Load(content, f.Size)
				got = append(got, NewFile(f.Path, f.Executable, bytes.Clone(data)))
				return err
			})
			return got, err
		}
		for pass := range 3 {
			if got, err := read(Info{Layer: layer, Folder: "memo"}); err != nil || !slices.EqualFunc(got, files, sameFile) {
				t.Fatalf("pass %d gave other files: %v", pass, err)
			}
		}
		for _, other := range []Info{{Layer: Layer{Digest: DigestOf(nil)}, Folder: "memo"}, {Layer: layer, Folder: "other"}, {Folder: "memo"}} {
			for range 2 {
				if _, err := read(other); fault.KindOf(err) != fault.Refused {
					t.Fatalf("read as %+v: %v", other, err)
				}
			}
		}
	})
}

func TestRepeatedKeysAreRefused(t *testing.T) {
	head := New(Config{Name: "memo"}, Origin{}, Layer{Digest: DigestOf(nil)})
	if _, err := head.Parse(); err != nil {
		t.Fatal(err)
	}
	head.Manifest = bytes.Replace(head.Manifest, []byte(`"layers":`), []byte(`"layers":[],"layers":`), 1)
	if _, err := head.Parse(); fault.KindOf(err) != fault.Refused {
		t.Errorf("got %v", err)
	}
}
