package gitfetch

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

// An httpSession speaks git's smart HTTP protocol through go-git. It lists the
// refs once, however many fetches follow.
type httpSession struct {
	remote   gitremote.Remote
	activity activity

	client  *http.Client
	session transport.UploadPackSession
	offer   *packp.AdvRefs
}

// watchedConn reports what it reads.
type watchedConn struct {
	net.Conn
	activity *activity
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.activity.Add(int64(n))
	return n, err
}

func (h *httpSession) connect(ctx context.Context) error {
	if h.offer != nil {
		return nil
	}
	endpoint, err := transport.NewEndpoint(h.remote.WithCredentials())
	if err != nil {
		return err
	}
	h.client = &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, &h.activity}, nil
		},
	}}
	if h.session, err = githttp.NewClient(h.client).NewUploadPackSession(endpoint, nil); err != nil {
		return err
	}
	h.offer, err = h.session.AdvertisedReferencesContext(ctx)
	switch {
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		h.offer = packp.NewAdvRefs()
		return nil
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed), errors.Is(err, transport.ErrRepositoryNotFound):
		return gitremote.ErrPrivate
	}
	return err
}

func (h *httpSession) close() {
	if h.client != nil {
		h.client.CloseIdleConnections()
	}
}

func (h *httpSession) list(ctx context.Context) (gitremote.Listing, error) {
	listing := gitremote.Listing{IDs: map[string]string{}}
	if err := h.connect(ctx); err != nil {
		return listing, err
	}
	for name, id := range h.offer.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			listing.IDs[name] = id.String()
		}
	}
	for name, id := range h.offer.Peeled {
		listing.IDs[name+gitremote.Peeled] = id.String()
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

// fetch brings objects without their history. Over HTTP, a server takes any id
// that a ref leads to, and answers any other by hanging up or with an error.
func (h *httpSession) fetch(ctx context.Context, into storer.Storer, ids []string) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	var wants []plumbing.Hash
	for _, id := range ids {
		wants = append(wants, plumbing.NewHash(id))
	}
	err := h.download(ctx, into, wants, h.offer.Capabilities.Supports(capability.Shallow))
	tips := h.tips()
	if err != nil && slices.ContainsFunc(wants, func(id plumbing.Hash) bool { return !slices.Contains(tips, id) }) {
		return errRefused
	}
	return err
}

func (h *httpSession) fetchHistory(ctx context.Context, into storer.Storer) error {
	if err := h.connect(ctx); err != nil || len(h.tips()) == 0 {
		return err
	}
	return h.download(ctx, into, h.tips(), false)
}

func (h *httpSession) tips() (ids []plumbing.Hash) {
	for name, id := range h.offer.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			ids = append(ids, id)
		}
	}
	return ids
}

func (h *httpSession) download(ctx context.Context, into storer.Storer, wants []plumbing.Hash, shallow bool) error {
	request := packp.NewUploadPackRequestFromCapabilities(h.offer.Capabilities)
	request.Wants = wants
	if shallow {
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
	return packfile.UpdateObjectStorage(into, pack)
}
