package gitremote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// HTTP speaks git's smart HTTP protocol through go-git, and needs no git
// binary. It asks for the refs once, however many fetches follow.
type HTTP struct {
	Remote Remote
	Client *http.Client // nil is the default one

	session transport.UploadPackSession
	offer   *packp.AdvRefs
}

func (h *HTTP) connect(ctx context.Context) error {
	if h.offer != nil {
		return nil
	}
	endpoint, err := transport.NewEndpoint(h.Remote.WithCredentials())
	if err != nil {
		return err
	}
	if h.session, err = githttp.NewClient(h.Client).NewUploadPackSession(endpoint, nil); err != nil {
		return err
	}
	h.offer, err = h.session.AdvertisedReferencesContext(ctx)
	switch {
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		h.offer = packp.NewAdvRefs()
		return nil
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed), errors.Is(err, transport.ErrRepositoryNotFound):
		return ErrPrivate
	}
	return err
}

// List asks for the default branch, the branches and the tags.
func (h *HTTP) List(ctx context.Context) (Listing, error) {
	listing := Listing{IDs: map[string]string{}}
	if err := h.connect(ctx); err != nil {
		return listing, err
	}
	for name, id := range h.offer.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			listing.IDs[name] = id.String()
		}
	}
	for name, id := range h.offer.Peeled {
		listing.IDs[name+Peeled] = id.String()
	}
	if h.offer.Head != nil {
		listing.IDs["HEAD"] = h.offer.Head.String()
	}
	for _, symref := range h.offer.Capabilities.Get(capability.SymRef) {
		if branch, ok := strings.CutPrefix(symref, "HEAD:"); ok {
			listing.Head = branch
		}
	}
	return listing, nil
}

// Fetch hands store a pack with the objects and their history or, if shallow and the server can, without it.
// A server takes any id that a ref leads to, and answers any other by hanging up or with an error.
func (h *HTTP) Fetch(ctx context.Context, ids []string, shallow bool, store func(pack io.Reader) error) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	request := packp.NewUploadPackRequestFromCapabilities(h.offer.Capabilities)
	for _, id := range ids {
		request.Wants = append(request.Wants, plumbing.NewHash(id))
	}
	if shallow && h.offer.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return err
		}
	}
	response, err := h.session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Close() }()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	} else if request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	return store(pack)
}
