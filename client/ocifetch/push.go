package ocifetch

import (
	"context"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// Has reports whether a version is there with this digest. With another, it is a fault.Conflict.
func (r *Repository) Has(ctx context.Context, v version.Version, digest artifact.Digest) (bool, error) {
	for _, tag := range []string{versionTag(v), "v" + versionTag(v)} {
		found, err := r.manifest(ctx, tag)
		switch err := r.explain(tag, err); {
		case fault.KindOf(err) == fault.NotFound:
		case err != nil:
			return false, err
		case found.Digest != digest.Hash():
			return false, fault.Hint(fault.Conflict.New("%s already holds another artifact, %s", Describe(r.address, tag), artifact.Digest(found.Digest.String()).Short()),
				"a version's tag is never moved; push under another prefix")
		default:
			return true, nil
		}
	}
	return false, nil
}

func versionTag(v version.Version) string { return strings.Replace(v.String(), "+", "_", 1) }

// Push copies an artifact and its referrers, byte for byte. Where there is no
// referrers API, they are listed under the fallback tag.
func (r *Repository) Push(ctx context.Context, v version.Version, c *artifact.Copy, layer artifact.Layer) error {
	blob, err := partial.CompressedToLayer(storedLayer{c, layer})
	if err != nil {
		return err
	}
	top := document{types.OCIManifestSchema1, c.Manifest}
	blobs, manifests := []v1.Layer{blob, static.NewLayer(c.Config, "")}, []document{top}
	for pair := range slices.Chunk(c.Platforms, 2) {
		manifests, blobs = append(manifests, document{types.OCIManifestSchema1, pair[0]}), append(blobs, static.NewLayer(pair[len(pair)-1], ""))
	}
	if len(c.Index) > 0 {
		top = document{types.OCIImageIndex, c.Index}
		manifests = append(manifests, top)
	}
	if len(c.Referrers) > 0 {
		blobs = append(blobs, static.NewLayer([]byte(artifact.EmptyConfig), ""))
	}
	for _, referrer := range c.Referrers {
		if blob, ok := attached(referrer.Manifest, c.Digest()); !ok || blob.Digest != artifact.DigestOf(referrer.Content).Hash() {
			return fault.Refused.New("the manifest of one of its signatures is damaged")
		}
		manifests, blobs = append(manifests, document{types.OCIManifestSchema1, referrer.Manifest}), append(blobs, static.NewLayer(referrer.Content, ""))
	}
	for _, blob := range blobs {
		if err := r.pusher.Upload(ctx, r.name, blob); err != nil {
			return r.explain("", err)
		}
	}
	for _, m := range manifests {
		if err := r.pusher.Put(ctx, r.name.Digest(string(artifact.DigestOf(m.raw))), m); err != nil {
			return r.explain("", err)
		}
	}
	// The tag comes last, so that nobody finds the version without its signatures.
	if there, err := r.Has(ctx, v, c.Digest()); there || err != nil {
		return err
	}
	return r.explain(versionTag(v), r.pusher.Put(ctx, r.name.Tag(versionTag(v)), top))
}

// Namespace returns the namespace that the artifact at ref claims; without a ref, that of some version.
func (r *Repository) Namespace(ctx context.Context, ref string) (string, error) {
	if ref == "" {
		tags, err := r.Tags(ctx)
		i := slices.IndexFunc(tags, func(tag string) bool { _, ok := TagVersion(tag); return ok })
		if i < 0 {
			return "", err
		}
		ref = tags[i]
	}
	_, info, err := r.Head(ctx, ref)
	if err != nil {
		return "", err
	}
	return info.Config.Namespace, nil
}

type document struct {
	mediaType types.MediaType
	raw       []byte
}

func (d document) RawManifest() ([]byte, error)        { return d.raw, nil }
func (d document) MediaType() (types.MediaType, error) { return d.mediaType, nil }

type storedLayer struct {
	copy  *artifact.Copy
	layer artifact.Layer
}

func (l storedLayer) Digest() (v1.Hash, error)            { return l.layer.Digest.Hash(), nil }
func (l storedLayer) Size() (int64, error)                { return l.layer.Size, nil }
func (l storedLayer) MediaType() (types.MediaType, error) { return artifact.LayerType, nil }
func (l storedLayer) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(l.copy.OpenLayer()), nil
}
