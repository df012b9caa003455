package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// A registry is the one being measured.
type registry struct {
	rig.Registry
	dir string // for its sources and users
}

// newRegistry returns one that is yet to start, with its data in a folder below dir.
func newRegistry(bin, dir string) *registry {
	return &registry{rig.Registry{Bin: bin, Data: filepath.Join(dir, "registry")}, dir}
}

func (r *registry) skillpkg() string { return filepath.Join(r.Bin, "skillpkg") }

// source returns the folder of a namespace's repository.
func (r *registry) source(namespace string) string {
	return filepath.Join(r.dir, "sources", namespace+".git")
}

func (r *registry) process() process { return process(r.PID()) }

func (r *registry) client() *remote.Client { return &remote.Client{URL: r.URL, Token: r.Token} }

func (r *registry) search(ctx context.Context, text string) (results api.SearchResults, err error) {
	err = r.client().Call(ctx, http.MethodGet, api.SearchPath+"?q="+url.QueryEscape(text), nil, &results)
	return results, err
}

// settle waits until search has every skill, and returns their number, which must be at least want.
func (r *registry) settle(ctx context.Context, want int) (int, error) {
	// The wait is timed, so it overshoots by a twentieth at most, or 5 ms.
	for start := time.Now(); ; time.Sleep(min(max(time.Since(start)/20, 5*time.Millisecond), time.Second)) {
		results, err := r.search(ctx, "")
		switch {
		case err != nil && !strings.Contains(err.Error(), "search is starting"):
			return 0, err
		case err != nil || results.Incomplete:
		case results.Total < want:
			return 0, fmt.Errorf("search has %d of %d skills", results.Total, want)
		default:
			return results.Total, nil
		}
	}
}

// fetch reads a whole answer, which must be a 200 with a body.
func fetch(ctx context.Context, method, url, token, body string) error {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	n, err := io.Copy(io.Discard, res.Body)
	if err == nil && (res.StatusCode != http.StatusOK || n == 0) {
		err = fmt.Errorf("%s: %s, with %d bytes", url, res.Status, n)
	}
	return err
}
