package gitfetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/skillpkg/skillpkg/internal/gitremote"
)

// An httpSession is an HTTP remote whose connections show signs of life.
type httpSession struct {
	gitremote.HTTP
	activity activity
}

func newHTTPSession(remote gitremote.Remote) *httpSession {
	h := &httpSession{HTTP: gitremote.HTTP{Remote: remote}}
	h.Client = &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, &h.activity}, nil
		},
	}}
	return h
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

func (h *httpSession) close() { h.Client.CloseIdleConnections() }

// fetch brings objects without their history.
func (h *httpSession) fetch(ctx context.Context, into storer.Storer, ids []string) error {
	tips, err := h.tips(ctx)
	if err != nil {
		return err
	}
	err = h.Fetch(ctx, ids, true, func(pack io.Reader) error { return packfile.UpdateObjectStorage(into, pack) })
	if err != nil && slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(tips, id) }) {
		return errRefused
	}
	return err
}

func (h *httpSession) fetchHistory(ctx context.Context, into storer.Storer) error {
	tips, err := h.tips(ctx)
	if err != nil || len(tips) == 0 {
		return err
	}
	return h.Fetch(ctx, tips, false, func(pack io.Reader) error { return packfile.UpdateObjectStorage(into, pack) })
}

// tips returns what the branches and tags point at.
func (h *httpSession) tips(ctx context.Context) (ids []string, err error) {
	listing, err := h.List(ctx)
	for name, id := range listing.IDs {
		if name != "HEAD" && !strings.HasSuffix(name, gitremote.Peeled) {
			ids = append(ids, id)
		}
	}
	return ids, err
}
