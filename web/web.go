// Package web is a registry's catalog: pages, rendered on the server, on which
// people find skills and read them. It only reads, and only through an
// access.Caller.
package web

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/finder"
	"github.com/skillpkg/skillpkg/registry/store"
)

// Config holds what the catalog uses.
type Config struct {
	Store   *store.Store
	Guard   *access.Guard
	Finder  *finder.Finder
	Signers []*trust.Signer // the last has the key for new projects to pin
	Secret  string          // seals the sign-in cookie; replicas share it
	// PublicURL is the registry's address. If it is empty, each request's own is used.
	PublicURL string
	Log       *slog.Logger
}

type catalog struct {
	Config
	cache *cache
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns the handler of every page. It answers any other path with a page that says so.
func New(config Config) http.Handler {
	c := &catalog{config, newCache()}
	mux := http.NewServeMux()
	for pattern, h := range c.routes() {
		mux.Handle(pattern, c.handle(h))
	}
	return gzhttp.GzipHandler(http.NewCrossOriginProtection().Handler(mux))
}

func (c *catalog) routes() map[string]func(*visit) error {
	return map[string]func(*visit) error{
		"/":                              func(*visit) error { return errMissing },
		"GET /{$}":                       c.home,
		"GET /search":                    c.search,
		"GET /feed.atom":                 c.feed,
		"GET /skills":                    c.namespaces,
		"GET /skills/{$}":                c.namespaces,
		"GET /skills/{namespace}":        c.namespace,
		"GET /skills/{namespace}/{$}":    c.namespace,
		"GET /skills/{namespace}/{name}": c.skill,
		"GET /skills/{namespace}/{name}/{rest...}": c.skill,
		"GET /skills/{namespace}/{name}/badge.svg": c.badge,
		"GET /signin":        c.signInForm,
		"POST /signin":       c.signIn,
		"POST /signout":      c.signOut,
		"GET /assets/{file}": serveAsset,
	}
}

// Patterns lists the routes, as patterns of an http.ServeMux.
func Patterns() []string { return slices.Sorted(maps.Keys(new(catalog).routes())) }

// A visit is one request, and who made it.
type visit struct {
	http.ResponseWriter
	request *http.Request
	ctx     context.Context
	query   url.Values
	caller  access.Caller
	origin  string
}

// origin is where every absolute URL starts.
func (c *catalog) origin(r *http.Request) string {
	switch {
	case c.PublicURL != "":
		return strings.TrimSuffix(c.PublicURL, "/")
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (c *catalog) handle(h func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{ResponseWriter: w, request: r, ctx: r.Context(), query: r.URL.Query(), origin: c.origin(r)}
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		header.Add("Vary", "Cookie, Authorization")
		err := c.identify(v)
		if err == nil {
			if !v.caller.Anonymous() {
				header.Set("Cache-Control", "private, no-store")
			}
			err = h(v)
		}
		if err != nil {
			c.fail(v, err)
		}
	}
}

// errMissing is the one answer for what does not exist and what is private.
var errMissing = fault.NotFound.New("Check the address, or search for the skill by what it does.")

type errorPage struct {
	frame
	Status  int
	Message string
}

func (c *catalog) fail(v *visit, err error) {
	page := errorPage{Status: fault.KindOf(err).Status(), Message: err.Error()}
	title := http.StatusText(page.Status)
	switch {
	case page.Status == http.StatusNotFound:
		title = "There is nothing here"
	case errors.Is(err, finder.ErrNotReady):
		title, page.Status, page.Message = "Search is starting", http.StatusServiceUnavailable, "Its index is being built. Try again in a moment."
	case page.Status == http.StatusInternalServerError:
		if v.ctx.Err() == nil {
			c.Log.Error("page failed", "path", v.request.URL.Path, "cause", err)
		}
		title, page.Message = "The registry failed", "Its log has the cause."
	}
	page.frame = v.frame(title)
	if err := v.show(page.Status, "error", page); err != nil {
		http.Error(v, title, page.Status)
	}
}

func (c *catalog) initCommand(v *visit) string {
	return "skillpkg init --registry " + v.origin + " --key " + c.Signers[len(c.Signers)-1].Key.Fingerprint()
}
