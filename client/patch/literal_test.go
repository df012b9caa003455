package patch

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/diff"
)

func fragment(method gitdiff.BinaryPatchMethod, content string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return (&gitdiff.BinaryFragment{Method: method, Size: int64(len(content)), RawData: packed.Bytes()}).String()
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data[1:])
	return string(data)
}

func TestLiteralsAreTheLibrarys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := noise(rapid.Byte().Draw(t, "seed"), rapid.IntRange(1, 300).Draw(t, "size"))
		data := mustMake(t, doc("a"), with("f", content))
		if !strings.HasSuffix(string(data), binaryMarker+fragment(gitdiff.BinaryPatchLiteral, content)) {
			t.Fatalf("got %s", data)
		}
		if got, err := apply(data, doc("a")); err != nil || got["f"] != content {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestBinaryForms(t *testing.T) {
	before, after := noise(1, 100), noise(1, 100)+"x"
	header := fmt.Sprintf("diff --git a/f b/f\nindex %s..%s 100644\n"+binaryMarker, diff.ID([]byte(before)), diff.ID([]byte(after)))
	literal := fragment(gitdiff.BinaryPatchLiteral, after)
	for body, want := range map[string]string{
		literal + fragment(gitdiff.BinaryPatchLiteral, before):      "", // git adds the way back
		fragment(gitdiff.BinaryPatchDelta, "\x64\x65\x90\x64\x01x"): "",
		strings.Replace(literal, " 101", " 100", 1):                 "not 100 bytes",
		strings.Replace(literal, " 101", " 102", 1):                 "not 102 bytes",
		strings.Replace(literal, " 101", " 99999999999", 1):         "over the limit",
		strings.TrimSuffix(literal, "\n") + "A00,00\n\n":            "line 8",
		"literal 1\n\n": "missing",
	} {
		got, err := apply([]byte(header+body), with("f", before))
		if want == "" && (err != nil || !maps.Equal(got, with("f", after))) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func TestLargeFilesAreHeldOnlyAsThePatch(t *testing.T) {
	const size = diff.MaxTextBytes + 1
	original := artifact.StreamOf(tree{"SKILL.md": "a", "replaced": noise(1, size), "deleted": noise(2, size)}.files())
	edited := artifact.StreamOf(tree{"SKILL.md": "a", "replaced": noise(3, size)}.files())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	data, err := Make(original, edited)
	must(err)
	p, err := Parse(data)
	must(err)
	files, err := p.Read(original)
	must(err)
	patched, err := p.Apply(files)
	must(err)
	changes, err := diff.Compare(patched, edited)
	must(err)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; len(changes) > 0 || used > 3*size {
		t.Errorf("%d files differ, and it took %d bytes", len(changes), used)
	}
}
