package spec

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func TestNoFormOfAddressShowsItsPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(https|http|ssh|git)://bot:[a-z0-9%!]{0,3}SECRET@example\.com(:22)?/oak/kit(\.git|/tree/main/a|/\.\./a)?(@\^1|@\?)?(#main)?`).Draw(t, "spec")
		s, err := Parse(text)
		if said := fmt.Sprint(describe(s), err, fault.Hints(err)); strings.Contains(said, "SECRET") || err == nil && s.Kind != Git {
			t.Fatalf("got %s", said)
		}
	})
}
