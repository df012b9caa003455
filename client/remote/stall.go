package remote

import (
	"net/http"
	"time"
)

// EndStalls returns a transport that ends a request once its server has sent
// next to nothing for timeout. Zero waits for ever.
func EndStalls(inner http.RoundTripper, timeout time.Duration) http.RoundTripper {
	return stallTransport{inner, timeout}
}

type stallTransport struct {
	inner   http.RoundTripper
	timeout time.Duration
}

func (t stallTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, dog := watch(req.Context(), t.timeout)
	res, err := t.inner.RoundTrip(req.WithContext(ctx))
	if err != nil {
		defer dog.stop()
		return nil, dog.explain(err)
	}
	dog.body, res.Body = res.Body, watchedBody{dog}
	return res, nil
}

type watchedBody struct{ *watchdog }

func (b watchedBody) Close() error {
	defer b.stop()
	return b.watchdog.Close()
}
