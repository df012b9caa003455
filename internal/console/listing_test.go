package console

import (
	"strings"
	"testing"
)

func TestListingSpellsOutControls(t *testing.T) {
	var out strings.Builder
	c := &Console{out: stream{w: &out}}
	c.Listing([]Styled{Green("+\ta\x1b[2Jb\u202e\rc\r\n")})
	if want := "+\ta^[[2Jb<U+202E>^Mc\r\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
