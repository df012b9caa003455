package cache

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestEntriesOfEverySizeComeBack(t *testing.T) {
	c := Open(t.TempDir())
	defer c.Close()
	key := artifact.DigestOf(nil) // the same each time, so that entries replace each other
	for _, headSize := range []int{10, smallEntry + 1} {
		head := artifact.Head{Manifest: bytes.Repeat([]byte("m"), headSize), Config: []byte("c")}
		fits := max(2, smallEntry-len(head.AppendFrame(nil, 0)))
		for i, size := range []int{0, 1, fits - 1, fits, fits + 1, 5 * smallEntry, 3} {
			layer := bytes.Repeat([]byte{byte('a' + i)}, size)
			check := func(when string, got *artifact.Copy) {
				content, err := io.ReadAll(got.OpenLayer())
				if err != nil || !bytes.Equal(content, layer) || !bytes.Equal(got.Manifest, head.Manifest) {
					t.Errorf("head of %d, layer of %d, %s: got %d bytes, %v", headSize, size, when, len(content), err)
				}
			}
			pending, err := c.Receive(head, func(w io.Writer) error {
				_, err := io.Copy(w, struct{ io.Reader }{bytes.NewReader(layer)})
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			check("pending", &pending.Copy)
			if err := c.NewBatch(1).Keep(pending, key); err != nil {
				t.Fatal(err)
			}
			stored, err := c.Get(key)
			if err != nil {
				t.Fatal(err)
			}
			check("stored", stored)
			stored.Close()
		}
	}
	if left, _ := os.ReadDir(c.scratch()); len(left) > 0 {
		t.Errorf("%d temporary files are left", len(left))
	}
}

func TestClosingTwiceLendsNoMemoryTwice(t *testing.T) {
	c := Open(t.TempDir())
	defer c.Close()
	receive := func(layer string) *Pending {
		pending, err := c.Receive(artifact.Head{}, func(w io.Writer) error {
			_, err := io.WriteString(w, layer)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return pending
	}
	done := receive("done")
	done.Discard()
	done.Discard()
	first, second := receive("first"), receive("other")
	defer first.Discard()
	defer second.Discard()
	if got, _ := io.ReadAll(first.OpenLayer()); string(got) != "first" {
		t.Errorf("got %q", got)
	}
}
