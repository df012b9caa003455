package store

import (
	"os"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestPutReplacesHalfWrittenBlob(t *testing.T) {
	b, err := openFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	key := blobKey{Plain, artifact.DigestOf([]byte("whole"))}
	for _, data := range []string{"who", "whole"} {
		if err := b.put(t.Context(), key, []byte(data)); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(b.path(key)); string(got) != data {
			t.Fatalf("the blob is %q, %v; want %q", got, err, data)
		}
	}
}
