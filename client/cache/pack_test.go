package cache

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func keyOf(i int) artifact.Digest { return artifact.DigestOf(fmt.Append(nil, i)) }

// store keeps layers, by number, as one download of about count artifacts.
func store(c *Cache, count int, layers map[int]string) error {
	batch := c.NewBatch(count)
	for i, layer := range layers {
		pending, err := c.Receive(artifact.Head{Manifest: []byte(keyOf(i))}, func(w io.Writer) error {
			_, err := io.WriteString(w, layer)
			return err
		})
		if err == nil {
			err = batch.Keep(pending, keyOf(i))
		}
		if err != nil {
			return err
		}
	}
	return batch.Close()
}

func layerOf(c *Cache, i int) (string, error) {
	stored, err := c.Get(keyOf(i))
	if err != nil {
		return "", err
	}
	defer stored.Close()
	layer, err := io.ReadAll(stored.OpenLayer())
	return string(layer), err
}

// A fresh download replaces a damaged entry, so the last one stored must win.
func TestTheLastEntryStoredComesBack(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(parent, "")
		c, want := Open(dir), map[int]string{}
		for round := range rapid.IntRange(1, 4).Draw(t, "downloads") {
			layers := map[int]string{}
			for i, size := range rapid.MapOf(rapid.IntRange(0, 5), rapid.SampledFrom([]int{0, 9, smallEntry})).Draw(t, "sizes") {
				layers[i] = strings.Repeat(fmt.Sprint(round), size)
				want[i] = layers[i]
			}
			if err := store(c, rapid.SampledFrom([]int{1, packFrom}).Draw(t, "count"), layers); err != nil {
				t.Fatal(err)
			}
			if rapid.Bool().Draw(t, "another process") {
				c.Close()
				c = Open(dir)
			}
			for i, layer := range want {
				if got, err := layerOf(c, i); err != nil || got != layer {
					t.Fatalf("entry %d is %.10q, %v; want %.10q", i, got, err, layer)
				}
			}
		}
		defer c.Close()
		heads := len(slices.Collect(c.Heads()))
		if count, _, err := c.Clean(); err != nil || count != len(want) || heads != len(want) {
			t.Fatalf("of %d entries, %d were listed and %d cleaned: %v", len(want), heads, count, err)
		}
		if left := slices.Collect(c.Heads()); len(left) > 0 {
			t.Fatalf("%d entries are left", len(left))
		}
	})
}

func FuzzDamagedPack(f *testing.F) {
	c := Open(f.TempDir())
	defer c.Close()
	if err := store(c, packFrom, map[int]string{0: "zero", 1: "one"}); err != nil || len(c.packFiles()) != 1 {
		f.Fatal(c.packFiles(), err)
	}
	good, _ := os.ReadFile(c.packFiles()[0])
	for _, seed := range [][]byte{good, nil, good[1:], good[:len(good)-1], bytes.Repeat([]byte{0xff}, 200), bytes.Replace(good, []byte{0, 0, 0}, []byte{0, 0xff, 0}, 99)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pack []byte) {
		c := Open(t.TempDir())
		defer c.Close()
		if err := cmp.Or(os.Mkdir(c.packsDir(), 0o700), os.WriteFile(c.packsDir()+"/x"+packSuffix, pack, 0o600)); err != nil {
			t.Fatal(err)
		}
		_, _ = layerOf(c, 0) // whatever it gives is for the gate to judge
		if err := store(c, packFrom, map[int]string{0: "fresh"}); err != nil {
			t.Fatal(err)
		}
		if got, err := layerOf(c, 0); got != "fresh" {
			t.Errorf("after a new download: %q, %v", got, err)
		}
	})
}
