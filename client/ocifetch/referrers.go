package ocifetch

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	oci "github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
)

const (
	maxReferrers     = 200
	maxReferrerBytes = artifact.MaxHeadBytes - 2*maxDocument - 1<<20
)

// Referrers gets what is attached to an artifact as a single blob, through the
// referrers API or else the fallback tag. Signatures come first; other kinds
// are left out where they would pass the limits.
func (r *Repository) Referrers(ctx context.Context, subject artifact.Digest) ([]artifact.Referrer, error) {
	referrers, err := r.referrers(ctx, subject)
	return referrers, r.explain(string(subject), err)
}

func (r *Repository) referrers(ctx context.Context, subject artifact.Digest) ([]artifact.Referrer, error) {
	// Unfiltered: cosign and some registries list a signature under its config's type.
	list, err := oci.Referrers(r.name.Digest(string(subject)), oci.Reuse(r.puller), oci.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	index, err := list.IndexManifest()
	if err != nil {
		return nil, err
	}
	if len(index.Manifests) > maxReferrers {
		return nil, fault.TooLarge.New("it has over %d signatures and other attachments", maxReferrers)
	}
	type attachment struct {
		manifest []byte
		blob     v1.Descriptor
	}
	var signatures, others []attachment
	room := int64(maxReferrerBytes)
	errTooLarge := fault.TooLarge.New("its signatures are over the limit of %d MiB", maxReferrerBytes>>20)
	for _, d := range index.Manifests {
		raw, err := r.read(ctx, d)
		if fault.KindOf(r.explain("", err)) == fault.NotFound {
			continue // deleting a referrer leaves the fallback tag as it was
		} else if err != nil {
			return nil, err
		}
		blob, ok := attached(raw, subject)
		if !ok {
			continue
		}
		if room -= int64(len(raw) + len(blob.MediaType)); room < 0 {
			return nil, errTooLarge
		}
		if blob.MediaType == trust.BundleType {
			signatures = append(signatures, attachment{raw, blob})
		} else if blob.Size <= maxDocument {
			others = append(others, attachment{raw, blob})
		}
	}
	var referrers []artifact.Referrer
	for i, a := range slices.Concat(signatures, others) {
		if a.blob.Size > room && i < len(signatures) {
			return nil, errTooLarge
		} else if a.blob.Size > room {
			continue
		}
		content, err := r.read(ctx, a.blob)
		if err != nil {
			return nil, err
		}
		room -= int64(len(content))
		referrers = append(referrers, artifact.Referrer{Type: string(a.blob.MediaType), Manifest: a.manifest, Content: content})
	}
	return referrers, nil
}

// attached returns the one blob that a manifest attaches to subject.
func attached(manifest []byte, subject artifact.Digest) (v1.Descriptor, bool) {
	var m v1.Manifest
	if json.Unmarshal(manifest, &m) != nil || len(m.Layers) != 1 || m.Subject == nil || m.Subject.Digest != subject.Hash() ||
		m.Config.Digest != artifact.DigestOf([]byte(artifact.EmptyConfig)).Hash() {
		return v1.Descriptor{}, false
	}
	return m.Layers[0], strings.Contains(string(m.Layers[0].MediaType), "/")
}
