// Package ocifetch reads skills from any OCI registry and copies them to one, with
// Docker's credentials. It bounds what it reads, and leaves trust to the gate.
package ocifetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	oci "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	maxDocument = 4 << 20 // a manifest, config, page of tags or referrer
	maxTags     = 100_000
	maxPages    = 2000
)

// A Repository is one skill's place in a registry. It is safe for concurrent use.
type Repository struct {
	address string
	name    name.Repository
	puller  *oci.Puller
	pusher  *oci.Pusher
}

// Open returns the repository at an address such as ghcr.io/acme/skills/pdf,
// without contacting it. A request ends when the registry stalls for timeout.
func Open(address string, timeout time.Duration) (*Repository, error) {
	return open(address, remote.EndStalls(oci.DefaultTransport, timeout))
}

func open(address string, inner http.RoundTripper) (*Repository, error) {
	host, path, _ := strings.Cut(address, "/")
	local := remote.IsLoopback((&url.URL{Host: host}).Hostname())
	options := []name.Option{name.StrictValidation}
	if local {
		options = append(options, name.Insecure)
	}
	// In two steps, since the library takes a host without a dot for a user of Docker Hub.
	registry, err := name.NewRegistry(host, options...)
	if err == nil {
		_, err = name.NewRepository("host.invalid/"+path, options...)
	}
	if err != nil || registry.Repo(path).RepositoryStr() != path && registry.Name() != name.DefaultRegistry {
		if strings.Contains(address, "@") {
			return nil, fault.Hint(fault.Invalid.New("an OCI address may hold neither credentials nor a digest"), "log in with `docker login`")
		}
		return nil, fault.Hint(fault.Invalid.New("%q is not an OCI repository", address), "write it in lower case, like oci://ghcr.io/acme/skills/pdf")
	}
	using := []oci.Option{oci.WithAuthFromKeychain(authn.DefaultKeychain), oci.WithUserAgent("skillpkg"), oci.WithTransport(guard{inner, local})}
	puller, pullErr := oci.NewPuller(using...)
	pusher, pushErr := oci.NewPusher(using...)
	return &Repository{address, registry.Repo(path), puller, pusher}, errors.Join(pullErr, pushErr)
}

// Tags lists the repository's tags.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	lister, err := r.puller.Lister(ctx, r.name)
	if err != nil {
		return nil, r.explain("", err)
	}
	var tags []string
	for pages := 0; lister.HasNext(); pages++ {
		page, err := lister.Next(ctx)
		if err != nil {
			return nil, r.explain("", err)
		}
		if tags = append(tags, page.Tags...); len(tags) > maxTags || pages > maxPages {
			return nil, r.explain("", fault.TooLarge.New("its list of tags is over the limit of 100,000 tags or 2,000 pages"))
		}
	}
	return tags, nil
}

// Head gets the artifact at a tag or digest, without its referrers. What is
// not a skill is a fault.Refused, and what is missing a fault.NotFound.
func (r *Repository) Head(ctx context.Context, ref string) (artifact.Head, *artifact.Info, error) {
	head, err := r.head(ctx, ref)
	if err != nil {
		return head, nil, r.explain(ref, err)
	}
	info, err := head.Parse()
	return head, info, r.explain(ref, err)
}

func (r *Repository) head(ctx context.Context, ref string) (h artifact.Head, err error) {
	top, err := r.manifest(ctx, ref)
	if err != nil {
		return h, err
	}
	h.Manifest = top.Manifest
	budget := int64(maxDocument)
	read := func(d v1.Descriptor) ([]byte, error) {
		data, err := r.read(ctx, d)
		if budget -= int64(len(data)); budget < 0 {
			return nil, fault.Refused.New("not a skill: its manifests and configs are over the limit of 4 MiB")
		}
		return data, err
	}
	if top.MediaType.IsIndex() {
		h.Index = top.Manifest
		if h.Manifest, h.Platforms, err = artifact.FollowIndex(h.Index, read); err != nil {
			return h, err
		}
	}
	var m v1.Manifest
	if err := json.Unmarshal(h.Manifest, &m); err != nil {
		return h, fault.Refused.New("bad manifest: %w", err)
	}
	h.Config, err = read(m.Config)
	return h, err
}

func (r *Repository) manifest(ctx context.Context, ref string) (*oci.Descriptor, error) {
	if artifact.Digest(ref).Valid() {
		return r.puller.Get(ctx, r.name.Digest(ref))
	}
	if !IsTag(ref) {
		return nil, fault.Invalid.New("that is neither a tag nor a SHA-256 digest")
	}
	return r.puller.Get(ctx, r.name.Tag(ref))
}

// read gets a manifest or a small blob.
func (r *Repository) read(ctx context.Context, d v1.Descriptor) ([]byte, error) {
	digest := artifact.Digest(d.Digest.String())
	switch {
	case !digest.Valid():
		return nil, fault.Refused.New("not a skill: one of its parts has no SHA-256 digest")
	case d.Size > maxDocument:
		return nil, fault.Refused.New("%s is over the limit of 4 MiB", digest.Short())
	case d.MediaType.IsImage() || d.MediaType.IsIndex():
		got, err := r.manifest(ctx, string(digest))
		if err != nil {
			return nil, err
		}
		return got.Manifest, nil
	}
	var data bytes.Buffer
	if err := r.copyBlob(ctx, &data, artifact.Layer{Digest: digest, Size: d.Size}); err != nil {
		return nil, err
	}
	if artifact.DigestOf(data.Bytes()) != digest {
		return nil, fault.Refused.New("blob %s has been changed", digest.Short())
	}
	return data.Bytes(), nil
}

// WriteLayer streams a layer to w. Its digest is for artifact.ReadLayer to check.
func (r *Repository) WriteLayer(ctx context.Context, w io.Writer, layer artifact.Layer) error {
	return r.explain("", r.copyBlob(ctx, w, layer))
}

func (r *Repository) copyBlob(ctx context.Context, w io.Writer, blob artifact.Layer) error {
	layer, err := r.puller.Layer(context.WithValue(ctx, bodyLimit{}, blob.Size), r.name.Digest(string(blob.Digest)))
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.CopyN(w, content, blob.Size)
	return err
}

// explain words an error for a person, and gives it its kind.
func (r *Repository) explain(ref string, err error) error {
	if err == nil {
		return nil
	}
	where := Describe(r.address, ref)
	if status, ok := errors.AsType[*transport.Error](err); ok {
		switch status.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			return fault.Hint(fault.Unauthorized.New("%s: the registry denies access, or has no such skill", where),
				"log in with `docker login %s`; skillpkg uses Docker's credentials", r.name.RegistryStr())
		case http.StatusNotFound:
			return fault.NotFound.New("%s: not found", where)
		}
	}
	// The library's integrity errors have no type.
	if text := err.Error(); strings.Contains(text, "does not match requested digest") || strings.Contains(text, "error verifying") {
		return fault.Refused.New("%s: the registry sent other bytes than their digest names", where)
	}
	// The address of a redirect may be signed, and so a secret.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("%s: %w", where, err)
}
