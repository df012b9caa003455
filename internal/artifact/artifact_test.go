package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func goldenFiles() []File {
	return []File{
		NewFile("scripts/run.sh", true, []byte("#!/bin/sh\n")),
		NewFile("SKILL.md", false, []byte("---\nname: memo\ndescription: Drafts a memo.\n---\n")),
		NewFile("empty", false, nil),
		NewFile("参考/"+strings.Repeat("long", 40)+".md", false, bytes.Repeat([]byte("0123456789"), 20000)),
	}
}

// Lockfiles hold these digests. If this test fails, mend the code, not the test.
func TestBytesNeverChange(t *testing.T) {
	layer, err := WriteLayer(io.Discard, "memo", goldenFiles())
	if want := (Layer{"sha256:422d9c0b51e95af6246552d23da2a7fae5595135cde569cb8b49ed0de97fb5f9", 205350}); err != nil || layer != want {
		t.Errorf("layer = %v, %v; want %v", layer, err, want)
	}
	head := New(
		Config{Name: "memo", Namespace: "oak", Version: "1.0.0", Description: "Drafts a memo.", Dependencies: map[string]string{"oak/b": "^1", "oak/a": ""}},
		Origin{URL: "https://git.example.com/oak/kit.git", Commit: strings.Repeat("a", 40), Tag: "v1.0.0", Path: "memo", Time: time.Unix(1e9, 0)},
		layer)
	if want := Digest("sha256:e81dac0b702797516e7acf9fd6b286a6247c13b4f993ae76383f2cc51bffe07c"); head.Digest() != want {
		t.Errorf("manifest = %s, want %s", head.Digest(), want)
	}
}

func TestLayerRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := []File{NewFile(DocName, false, []byte("x"))}
		for i := range rapid.IntRange(0, 4).Draw(t, "files") {
			size := rapid.SampledFrom([]int{0, 1, 512, 65535 - 2560, 65535, 140000}).Draw(t, "size")
			path := fmt.Sprintf("d%d/%s", i, rapid.StringMatching(`x[a-z财 ]{0,70}`).Draw(t, "name"))
			files = append(files, NewFile(path, rapid.Bool().Draw(t, "exec"), bytes.Repeat([]byte{byte(i)}, size)))
		}
		var packed bytes.Buffer
		layer, err := WriteLayer(&packed, "memo", rapid.Permutation(files).Draw(t, "order"))
		if err != nil || layer.Size != int64(packed.Len()) {
			t.Fatal(layer, err)
		}
		got, err := LoadLayer(bytes.NewReader(packed.Bytes()), layer.Digest, "memo")
		if err != nil || !slices.EqualFunc(got, files, sameFile) {
			t.Fatalf("files changed on the way: %v", err)
		}
		// The standard reader checks our gzip's length and checksum.
		zr, _ := gzip.NewReader(bytes.NewReader(packed.Bytes()))
		if _, err := io.Copy(io.Discard, zr); err != nil {
			t.Fatal(err)
		}
		packed.Bytes()[rapid.IntRange(0, packed.Len()-1).Draw(t, "byte")] ^= 1
		if _, err := LoadLayer(&packed, layer.Digest, "memo"); fault.KindOf(err) != fault.Refused {
			t.Fatalf("a changed byte gave %v", err)
		}
	})
}

func sameFile(a, b File) bool {
	x, _ := a.Read()
	y, _ := b.Read()
	return a.Path == b.Path && a.Executable == b.Executable && bytes.Equal(x, y)
}

func rawLayer(headers ...tar.Header) []byte {
	var b bytes.Buffer
	zw := gzip.NewWriter(&b)
	tw := tar.NewWriter(zw)
	for _, h := range append([]tar.Header{{Name: "memo/SKILL.md"}}, headers...) {
		_ = tw.WriteHeader(&h) // a header with a size has no content, and ends the archive
	}
	tw.Close()
	zw.Close()
	return b.Bytes()
}

func TestOnePathRuleForPackingAndUnpacking(t *testing.T) {
	for paths, want := range map[string]string{
		"../x":             "..",
		"a/../../x":        "..",
		"/etc/x":           "absolute",
		"C:/x":             "absolute",
		`a\b`:              "backslash",
		".git/config":      ".git",
		"a/.GIT./config":   ".git",
		"GIT~1/config":     ".git",
		".g\u200cit/x":     ".git",
		"aux.md":           "device",
		"a/COM1":           "device",
		"a//b":             "empty",
		"a\x1bb":           "control",
		"A.md a.md":        "letter case",
		"Dir/x dir/y":      "letter case",
		"\u00e9 e\u0301":   "letter case",
		"skill.md":         "letter case",
		"a a/b":            "twice",
		"a/b a":            "twice",
		"a a":              "twice",
		".gitignore .env":  "",
		"com10 auxiliary ": "",
	} {
		files := []File{{Path: DocName}}
		var headers []tar.Header
		for path := range strings.FieldsSeq(paths) {
			files = append(files, File{Path: path})
			headers = append(headers, tar.Header{Name: "memo/" + path})
		}
		layer := rawLayer(headers...)
		_, unpackErr := LoadLayer(bytes.NewReader(layer), DigestOf(layer), "memo")
		for _, err := range []error{CheckFiles(files), unpackErr} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", paths, err, want)
			}
		}
	}
}

func TestUnpackingRefuses(t *testing.T) {
	var many []tar.Header
	for i := range MaxFiles {
		many = append(many, tar.Header{Name: fmt.Sprint("memo/", i)})
	}
	for want, headers := range map[string][]tar.Header{
		"link or device": {{Name: "memo/x", Typeflag: tar.TypeSymlink, Linkname: "/etc/passwd"}},
		"outside":        {{Name: "other/x"}},
		"64 MiB":         {{Name: "memo/big", Size: MaxBytes + 1}},
		"5,000 files":    many,
	} {
		layer := rawLayer(headers...)
		_, err := LoadLayer(bytes.NewReader(layer), DigestOf(layer), "memo")
		if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal for %q", err, want)
		}
	}
}

func FuzzReadLayer(f *testing.F) {
	f.Add(rawLayer(tar.Header{Name: "memo/a/b"}))
	f.Fuzz(func(t *testing.T, layer []byte) {
		files, err := LoadLayer(bytes.NewReader(layer), DigestOf(layer), "memo")
		if err == nil && CheckFiles(files) != nil {
			t.Errorf("unpacked what could not be packed: %v", CheckFiles(files))
		}
	})
}

func FuzzReadFrame(f *testing.F) {
	head := New(Config{Name: "memo"}, Origin{}, Layer{Digest: DigestOf(nil)})
	head.Referrers = []Referrer{NewReferrer(head.Manifest, "text/plain", []byte("note"), nil)}
	f.Add(head.AppendFrame(nil, 7))
	f.Add([]byte{0, 0, 0, 4, 0, 0, 0, 0, 255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, frame []byte) {
		head, size, err := ReadFrame(bytes.NewReader(frame))
		if err != nil {
			return
		}
		_, _ = head.Parse() // must not panic
		again, sizeAgain, err := ReadFrame(bytes.NewReader(head.AppendFrame(nil, size)))
		if err != nil || size != sizeAgain || !reflect.DeepEqual(head, again) {
			t.Errorf("the frame changed when written again: %v", err)
		}
	})
}
