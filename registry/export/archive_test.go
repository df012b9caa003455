package export

import (
	"archive/zip"
	"bytes"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// An archive's digest is published, so it may not depend on how a file was read.
func TestLargeFilesAreWrittenAsSmallOnes(t *testing.T) {
	var files []artifact.File
	var whole, streamed bytes.Buffer
	zw := zip.NewWriter(&whole)
	for i, size := range []int{largeFile, 0, largeFile - 1, 2 * largeFile} {
		name, content := string(rune('a'+i)), bytes.Repeat([]byte{byte(i)}, size)
		files = append(files, artifact.NewFile(name, i == 0, content))
		if err := addWhole(zw, artifact.File{Path: "x/" + name, Executable: i == 0}, content); err != nil {
			t.Fatal(err)
		}
	}
	other := zip.NewWriter(&streamed)
	if err := addAll(other, "x/", artifact.StreamOf(files)); err != nil || zw.Close() != nil || other.Close() != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(whole.Bytes(), streamed.Bytes()) {
		t.Error("the archives differ")
	}
}
