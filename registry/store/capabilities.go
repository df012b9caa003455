package store

import (
	"context"

	"github.com/maypok86/otter/v2"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/skill"
)

const capabilityCacheBytes = 16 << 20

func capabilitiesSize(set capability.Set) (n int) {
	for _, c := range set {
		n += 32 + len(c.Detail)
	}
	return n
}

// Capabilities returns what the named skill can do with the files of a layer.
// They are worked out when asked for: few of a history's layers ever are.
func (s *Store) Capabilities(ctx context.Context, name string, layer artifact.Digest) (capability.Set, error) {
	// Callers share one load, so the first to leave must not end it.
	return s.cache.capabilities.Get(context.WithoutCancel(ctx), layer, otter.LoaderFunc[artifact.Digest, capability.Set](
		func(ctx context.Context, layer artifact.Digest) (capability.Set, error) {
			// Search asks about every skill, which would fill the cache with layers that nobody installs.
			blob, err := s.blobs.open(ctx, blobKey{Plain, layer}, 0)
			if err != nil {
				return nil, err
			}
			defer blob.Close()
			_, folder := skill.Split(name)
			return capability.OfLayer(blob, layer, folder)
		}))
}
