package finder

import (
	"log/slog"
	"testing"

	"github.com/skillpkg/skillpkg/index/search"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
)

func TestSearchSaysWhenItIsIncomplete(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Open(t.Context(), t.TempDir(), "key")
	check(err)
	defer s.Close()
	index, err := search.Open(t.TempDir())
	check(err)
	defer index.Close()
	guard := access.NewGuard(s, "token")
	cursor, _ := s.Cursor()
	farBehind := cursor - fewChanges - 1
	for _, c := range []struct {
		about, token string
		state        state
		want         bool
	}{
		{"during a rebuild", "", state{fed: farBehind}, true},
		{"after it", "", state{fed: cursor, whole: true}, false},
		{"behind a large sync, to the admin", "token", state{fed: farBehind, whole: true}, true},
		{"behind a large sync, which may be private, to an outsider", "", state{fed: farBehind, whole: true}, false},
	} {
		caller, err := guard.Identify(c.token)
		check(err)
		f := New("", s, slog.Default())
		c.state.index = index
		f.publish(c.state)
		if results, err := f.Search(t.Context(), caller, search.Query{}); err != nil || results.Incomplete != c.want {
			t.Errorf("%s: incomplete is %t, error %v", c.about, results.Incomplete, err)
		}
	}
}
