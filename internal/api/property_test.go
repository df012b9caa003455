package api

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestDigestsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var column Digests
		contents := rapid.SliceOfDistinct(rapid.StringN(1, 4, -1), rapid.ID).Draw(t, "contents")
		for _, content := range contents {
			column = column.Append(artifact.DigestOf([]byte(content)))
		}
		for i, content := range contents {
			if digest := artifact.DigestOf([]byte(content)); column.At(i) != digest || column.Index(digest) != i {
				t.Fatalf("%s is at %d, not %d", digest, column.Index(digest), i)
			}
		}
		if i := column.Index(artifact.DigestOf(nil)); i >= 0 {
			t.Fatalf("an absent digest is at %d", i)
		}
	})
}
