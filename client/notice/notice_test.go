package notice

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// Whatever lists arrive, by whichever key, the stored copy revokes exactly what pinned keys have ever revoked.
func TestCopyOnlyGrows(t *testing.T) {
	var signers [3]*trust.Signer // the last is not pinned
	for i := range signers {
		private, err := trust.GenerateKey()
		if err == nil {
			signers[i], err = trust.LoadSigner(private, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	pinned := []*trust.Key{signers[0].Key, signers[1].Key}
	release := func(i int) (string, artifact.Digest) {
		return fmt.Sprintf("1.0.%d", i), artifact.DigestOf([]byte{byte(i)})
	}
	rapid.Check(t, func(t *rapid.T) {
		var record Record
		ever := 0 // a bit for each version
		for range 4 {
			bits, by := rapid.IntRange(0, 15).Draw(t, "versions"), rapid.IntRange(0, 2).Draw(t, "signer")
			list := trust.Revocations{Namespace: "oak"}
			for i := range 4 {
				if v, digest := release(i); bits>>i&1 == 1 {
					list.Revoked = append(list.Revoked, trust.Revocation{Name: "oak/memo", Version: v, Digest: digest, Reason: "bad"})
				}
			}
			signed, _ := list.Sign(signers[by : by+1])
			c := New("oak", pinned)
			_ = c.Load(record)
			if err := c.Add(signed); (err == nil) != (by < 2 && bits&ever == ever) {
				t.Fatalf("list %04b by key %d after %04b: %v", bits, by, ever, err)
			}
			if by < 2 {
				ever |= bits
			}
			stored, _ := json.MarshalIndent(c.Over(record), "", " ")
			record = Record{}
			if err := json.Unmarshal(stored, &record); err != nil {
				t.Fatal(err)
			}
		}
		c := New("oak", pinned)
		_ = c.Load(record)
		for i := range 4 {
			v, digest := release(i)
			byName, byDigest := c.Status("oak/memo@"+v, "").Revoked != "", c.Status("", digest).Revoked != ""
			if want := ever>>i&1 == 1; byName != want || byDigest != want {
				t.Fatalf("%s: revoked by name %v, by digest %v, want %v", v, byName, byDigest, want)
			}
		}
	})
}
