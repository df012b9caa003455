package lockfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func TestAnyTextInAnEntryReadsBack(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n<<<<<<< HEAD\n", "\n[[skill]]\n", `\"`, "\r\n"}))
	rapid.Check(t, func(t *rapid.T) {
		var entries []*Entry
		for i := range rapid.IntRange(1, 3).Draw(t, "entries") {
			entries = append(entries, &Entry{
				Name: fmt.Sprint("oak/memo", i), Version: version.MustParse("1.0.0"), Commit: strings.Repeat("a", 40), Content: artifact.DigestOf(nil),
				Git: "/" + text.Draw(t, "git"), Path: "a" + text.Draw(t, "path"), Tag: text.Draw(t, "tag"), Signers: []string{text.Draw(t, "signer")},
			})
		}
		if got, err := Parse(New(entries).Encode()); err != nil || got.Conflicted || !reflect.DeepEqual(got.Entries, entries) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
