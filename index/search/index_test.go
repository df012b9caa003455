package search

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChangesLast(t *testing.T) {
	dir := t.TempDir()
	x := open(t, dir, samples...)
	d := Document{Name: "docs/pdf", Version: "2.0.0", Description: "Stamp watermarks.", Category: "generation", License: "ISC", RunsCode: true}
	must(t, x.Apply([]Document{d}, []string{"docs/pdf-tools", "never/there"}, 40))
	must(t, x.Apply(nil, nil, 41))
	want := []Hit{{
		Name: d.Name, Version: d.Version, Description: d.Description, Category: d.Category, License: d.License, RunsCode: true,
		Snippet: Snippet{Text: d.Description},
	}}
	for range 3 {
		if got := find(t, x, Query{Text: "pdf"}).Hits; !reflect.DeepEqual(got, want) || x.Cursor() != 41 {
			t.Fatalf("cursor %d, hits %+v", x.Cursor(), got)
		}
		must(t, x.Close())
		x = open(t, dir)
	}
}

func TestDamagedIndexOpensEmpty(t *testing.T) {
	edit := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, change(data), 0o600)
		}
	}
	flip := edit(func(b []byte) []byte { b[len(b)/2] ^= 1; return b })
	cut := edit(func(b []byte) []byte { return b[:len(b)/2] })
	older := edit(func(b []byte) []byte {
		return []byte(strings.Replace(string(b), fmt.Sprint("format ", format), "format 0", 1))
	})
	for name, c := range map[string]struct {
		files  string
		damage func(path string) error
	}{
		"flipped segment": {"bleve/*.zap", flip},
		"cut segment":     {"bleve/*.zap", cut},
		"lost segment":    {"bleve/*.zap", os.Remove},
		"flipped root":    {"bleve/root.bolt", flip},
		"cut root":        {"bleve/root.bolt", cut},
		"lost folder":     {"bleve", os.RemoveAll},
		"lost seal":       {"bleve.seal", os.Remove},
		"older format":    {"bleve.seal", older},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, open(t, dir, samples...).Close())
			paths, err := filepath.Glob(filepath.Join(dir, c.files))
			must(t, err)
			must(t, c.damage(paths[0]))
			x := open(t, dir)
			if r := find(t, x, Query{}); x.Cursor() != 0 || r.Total != 0 {
				t.Fatalf("cursor %d, %d skills", x.Cursor(), r.Total)
			}
			must(t, x.Apply(samples, nil, 1))
			if r := find(t, x, Query{}); r.Total != len(samples) {
				t.Errorf("%d skills after rebuilding", r.Total)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	x := open(t, dir, samples...)
	if _, err := Open(dir); fault.KindOf(err) != fault.Conflict {
		t.Errorf("second Open: %v", err)
	}
	if err := x.Apply([]Document{{Name: "bare"}}, []string{"docs/pdf"}, 99); fault.KindOf(err) != fault.Invalid {
		t.Errorf("bare name: %v", err)
	}
	if r := find(t, x, Query{}); r.Total != len(samples) || x.Cursor() == 99 {
		t.Errorf("a refusal changed the index: %d skills, cursor %d", r.Total, x.Cursor())
	}
	must(t, x.Close())
	if _, err := x.Search(t.Context(), Query{}); err == nil || x.Apply(nil, nil, 1) == nil {
		t.Error("a closed index is usable")
	}
}

func TestSearchWhileApplying(t *testing.T) {
	x := open(t, t.TempDir(), Document{Name: "a/s0", Description: "ledger"})
	done := make(chan struct{})
	var searchers sync.WaitGroup
	defer searchers.Wait()
	defer close(done)
	for range 2 {
		searchers.Go(func() {
			for {
				// Each batch swaps one skill for another.
				if r, err := x.Search(t.Context(), Query{Text: "ledg", AllNamespaces: true}); err != nil || r.Total != 1 {
					t.Errorf("found %d, error %v", r.Total, err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for i := range 12 {
		name := fmt.Sprint("a/s", i+1)
		must(t, x.Apply([]Document{{Name: name, Description: "ledger"}}, []string{fmt.Sprint("a/s", i)}, int64(i+2)))
		if got := names(find(t, x, Query{Text: "ledger"})); !slices.Equal(got, []string{name}) {
			t.Fatalf("found %q, want %q", got, name)
		}
	}
}

// copyAtOneMoment copies an open index between the merges that go on behind it.
func copyAtOneMoment(t *testing.T, dir string) string {
	t.Helper()
	list := func() (files []string, whole bool) {
		entries, err := os.ReadDir(filepath.Join(dir, "bleve"))
		must(t, err)
		for _, e := range entries {
			info, err := e.Info()
			if err != nil || info.Size() == 0 {
				return nil, false
			}
			files = append(files, fmt.Sprint(e.Name(), info.Size(), info.ModTime()))
		}
		return files, true
	}
	for range 200 {
		before, whole := list()
		copied := t.TempDir()
		err := os.CopyFS(copied, os.DirFS(dir))
		time.Sleep(50 * time.Millisecond)
		if after, _ := list(); err == nil && whole && slices.Equal(before, after) {
			return copied
		}
	}
	t.Fatal("the index never came to rest")
	return ""
}

// A copy of an open index is what kill -9 leaves.
func TestCrashKeepsWhatIsSound(t *testing.T) {
	first := t.TempDir()
	x := open(t, first, samples...)
	must(t, x.Apply(samples[:1], []string{samples[1].Name, "never/there"}, 7))
	must(t, x.Close())
	open(t, first)
	crashed := copyAtOneMoment(t, first)
	overwrite := func(pattern string, change func([]byte) []byte) func(string) {
		return func(store string) {
			paths, _ := filepath.Glob(filepath.Join(store, pattern))
			for _, path := range paths {
				data, err := os.ReadFile(path)
				must(t, err)
				must(t, os.WriteFile(path, change(data), 0o600))
			}
		}
	}
	for name, c := range map[string]struct {
		damage        func(store string)
		cursor, total int
	}{
		"whole": {func(string) {}, 7, len(samples) - 1},
		"half a new segment": {func(store string) {
			must(t, os.WriteFile(filepath.Join(store, "0000000000ff.zap"), []byte("half"), 0o600))
		}, 7, len(samples) - 1},
		"flipped segments": {overwrite("*.zap", func(b []byte) []byte { b[len(b)/2] ^= 1; return b }), 0, 0},
		"changed record": {overwrite("root.bolt", func(b []byte) []byte {
			return []byte(strings.ReplaceAll(string(b), " at 7", " at 8"))
		}), 0, 0},
		"cut root": {overwrite("root.bolt", func(b []byte) []byte { return b[:len(b)/8] }), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(crashed)))
			c.damage(filepath.Join(dir, "bleve"))
			x := open(t, dir)
			if r := find(t, x, Query{}); x.Cursor() != int64(c.cursor) || r.Total != c.total {
				t.Errorf("cursor %d, %d skills", x.Cursor(), r.Total)
			}
		})
	}
}
