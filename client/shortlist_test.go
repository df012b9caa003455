package client

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// randomCatalog returns a project with a lock, and all that its registry lists.
func randomCatalog(t *testing.T, seed uint64, key string, now time.Time) *catalog {
	r := rand.New(rand.NewPCG(seed, 0))
	one := func(of ...string) string { return of[r.IntN(len(of))] }
	names := []string{"oak/a", "oak/b", "oak/c", "oak/d", "oak/e"}
	ranges := []string{"*", "*", "*", "^1", ">=1.1", "<3", "^2", ">=2.1.0-rc.0"}
	head, wants := one("", "", "", "min-age = \"1d\"\n"), ""
	j := &job{Project: &Project{}, unlocked: map[string]bool{}, warned: map[string]bool{},
		cache: func() (*cache.Cache, error) { return nil, errors.New("no cache") }}
	var skills []*api.Skill
	var entries []*lockfile.Entry
	for _, name := range names {
		sk := &api.Skill{Name: name, Dependencies: map[string]map[string]string{}, Statuses: map[string]api.Status{}}
		pool, needy := []string{"1.0.0", "1.1.0", "1.2.0", "2.0.0", "2.1.0-rc.1", "3.0.0", "4.0.0-rc.1"}, r.IntN(3) == 0
		for _, i := range r.Perm(len(pool))[:3+r.IntN(5)] {
			number, age := pool[i], time.Duration(min(r.IntN(8), 1))*48*time.Hour
			sk.Versions, sk.Published = append(sk.Versions, number), append(sk.Published, now.Add(-age).Unix())
			sk.Digests = sk.Digests.Append(artifact.DigestOf([]byte(name + number)))
			if needy && r.IntN(3) > 0 {
				sk.Dependencies[number] = map[string]string{one(names...): one(ranges...)}
			}
			if r.IntN(10) == 0 {
				sk.Statuses[number] = api.Status{Yanked: "wrong"}
			}
		}
		sk.Channels = map[string]api.Channel{"stable": {Version: one(sk.Versions...)}}
		if r.IntN(4) > 0 {
			wants += fmt.Sprintf("%q = %q\n", name, one(append(ranges, "stable")...))
		}
		if first := sk.Release(0); r.IntN(2) == 0 {
			entries = append(entries, &lockfile.Entry{Name: name, Version: version.MustParse(first.Version), Registry: "default", Digest: first.Digest})
		}
		if j.unlocked[name] = r.IntN(3) == 0; j.unlocked[name] && r.IntN(2) == 0 {
			j.eager = append(j.eager, name)
		}
		skills = append(skills, sk)
	}
	var err error
	j.manifest, err = manifest.Parse(fmt.Appendf(nil, "%s[registries.default]\nurl = \"http://127.0.0.1\"\nkeys = [%q]\n[dependencies]\n%s", head, key, wants))
	if err != nil {
		t.Fatal(err)
	}
	j.locked = lockfile.New(entries)
	c := j.newCatalog()
	for _, sk := range skills {
		if err := (&registrySource{j, "default"}).enter(c, sk, sk.Needs(), map[string]version.Version{}); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func TestShortlistsChangeNoResult(t *testing.T) {
	t.Parallel()
	pem, err := trust.GenerateKey()
	if err != nil {
		t.Fatal(err)
	}
	signer, err := trust.LoadSigner(pem, nil)
	if err != nil {
		t.Fatal(err)
	}
	// outcome has what install, update and outdated go by.
	outcome := func(c *catalog) (lines []string) {
		picked, err := c.pick(t.Context())
		if err != nil {
			return append(fault.Details(err), err.Error())
		}
		for _, offer := range picked {
			newest, err := c.newest(t.Context(), []string{offer.entry.Name}, version.Range{})
			for _, o := range []*candidate{offer, newest[0], c.heldBack(offer, version.Range{})} {
				if o != nil {
					lines = append(lines, fmt.Sprint(&o.entry, o.entry.Digest.Short(), o.needs, err))
				}
			}
		}
		return lines
	}
	const cases = 1000
	spared, now := 0, time.Now()
	for seed := range uint64(cases) {
		short, whole := randomCatalog(t, seed, signer.Key.String(), now), randomCatalog(t, seed, signer.Key.String(), now)
		whole.widen(slices.Collect(maps.Keys(whole.shortlists))...)
		if got, want := outcome(short), outcome(whole); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
		if len(short.shortlists) > 0 {
			spared++
		}
	}
	if spared < cases/4 {
		t.Errorf("only %d of %d resolutions kept a shortlist", spared, cases)
	}
}
