package api

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestDigests(t *testing.T) {
	a, b := artifact.DigestOf([]byte("a")), artifact.DigestOf([]byte("b"))
	d := Digests{}.Append(a).Append("sha256:12").Append(b)
	astride := artifact.Digest("sha256:" + a.Hex()[32:] + d.At(1).Hex()[:32])
	for digest, want := range map[artifact.Digest]int{a: 0, b: 2, astride: -1, "sha256:12": -1, "": -1, artifact.Digest(a.Hex()): -1} {
		if got := d.Index(digest); got != want || want >= 0 && d.At(want) != digest {
			t.Errorf("%q is at %d, want %d", digest, got, want)
		}
	}
}

func FuzzSkill(f *testing.F) {
	f.Add(`{"versions":["1.0.0"],"digests":"n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg=","published":[1]}`)
	f.Add(`{"versions":["1.0.0"],"digests":"n4bQ","published":[1]}`)
	f.Add(`{"versions":["1.0.0"],"digests":"n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg="}`)
	f.Fuzz(func(t *testing.T, text string) {
		var s Skill
		if json.Unmarshal([]byte(text), &s) != nil || s.Check() != nil {
			return
		}
		for i := range s.Versions {
			if r := s.Release(i); !r.Digest.Valid() {
				t.Errorf("release %d has the digest %q", i, r.Digest)
			}
		}
	})
}
