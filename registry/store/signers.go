package store

import (
	"context"
	"slices"

	"github.com/skillpkg/skillpkg/index/proof"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/internal/trust/keyless"
)

// SignedBy names who signed a release: those of the registry's own signers
// whose signature holds, and its publishers. A publisher's name is the
// signature's own claim: only a client knows which keys and roots to check it against.
func (s *Store) SignedBy(ctx context.Context, release *Release, head *Head, own []*trust.Signer) (registry, publishers []string, err error) {
	for _, signer := range own {
		if _, err := trust.Verify(release.Digest, head.Referrers, []*trust.Key{signer.Key}); err == nil {
			registry = append(registry, "registry:"+signer.Key.Fingerprint())
		}
	}
	signatures, err := s.Endorsements(ctx, release)
	for _, r := range signatures {
		if id, ok := keyless.Claimed(r); ok {
			publishers = append(publishers, "keyless:"+id.Subject+" issuer="+id.Issuer)
		} else if fingerprint, ok := trust.ClaimedKey(r); ok {
			publishers = append(publishers, "cosign:"+fingerprint)
		}
	}
	slices.Sort(publishers)
	publishers = slices.Compact(publishers)
	if signer := proof.Signer(head.Referrers); signer != "" {
		publishers = append(publishers, signer)
	}
	return registry, publishers, err
}
