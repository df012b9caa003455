package gitremote

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestListingsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`HEAD|refs/(heads|tags)/[a-z财:/@.-]{1,8}(\^\{\})?`)
		want := Listing{IDs: rapid.MapOf(name, rapid.StringMatching(`[0-9a-f]{40}`)).Draw(t, "refs"), Head: rapid.StringMatching(`|refs/heads/[a-z]{1,5}`).Draw(t, "head")}
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		out := "ref: refs/remotes/origin/main\trefs/remotes/origin/HEAD" + end
		if want.Head != "" {
			out += "ref: " + want.Head + "\tHEAD" + end
		}
		for name, id := range want.IDs {
			out += id + "\t" + name + end
		}
		if got := parseListing(out); got.Head != want.Head || !maps.Equal(got.IDs, want.IDs) {
			t.Fatalf("got %v from\n%s", got, out)
		}
	})
}

func FuzzParseListing(f *testing.F) {
	f.Add("ref: refs/heads/main\tHEAD\nab12\tHEAD\nab12\trefs/tags/v1^{}\n")
	f.Fuzz(func(t *testing.T, out string) {
		for name, id := range parseListing(out).IDs {
			if !strings.Contains(out, id+"\t"+name) || strings.HasPrefix(id, "ref: ") {
				t.Errorf("%q is listed as %q", name, id)
			}
		}
	})
}

func TestCredentialsChangeNothingThatIsShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		address := rapid.StringMatching(`[a-z]{1,6}\.example\.com(:8443)?(/[a-z]{1,6}){1,3}(\.git)?`).Draw(t, "address")
		secret := rapid.StringMatching(`S[0-9A-Z_]{8,20}`).Draw(t, "secret")
		plain, plainErr := Parse("https://" + address)
		r, err := Parse("https://" + rapid.SampledFrom([]string{"", "me:"}).Draw(t, "user") + secret + "@" + address)
		if err != nil || plainErr != nil || r.String() != plain.String() || r.Identity() != plain.Identity() || strings.Contains(r.Scrub(r.WithCredentials()), secret) {
			t.Fatalf("%v, %v beside %v, %v", r, err, plain, plainErr)
		}
	})
}
