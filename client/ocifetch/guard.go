package ocifetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/skillpkg/skillpkg/client/remote"
)

// A guard sees every request, also those for redirects and tokens. It keeps
// plain HTTP on this machine, and bounds each answer.
type guard struct {
	inner http.RoundTripper
	local bool // the registry itself is on loopback
}

// bodyLimit is the context key for the size of an answer that may pass maxDocument.
type bodyLimit struct{}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" && (!g.local || !remote.IsLoopback(req.URL.Hostname())) {
		return nil, fmt.Errorf("http://%s: plain HTTP is for a registry on loopback only", req.URL.Host)
	}
	res, err := g.inner.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	size, _ := req.Context().Value(bodyLimit{}).(int64)
	res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, max(size, maxDocument))}
	return res, nil
}

type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fmt.Errorf("the registry's answer is over the limit of %d MiB", tooLarge.Limit>>20)
	}
	return n, err
}
