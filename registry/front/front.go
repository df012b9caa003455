// Package front is what each request meets before its handler: it finds out
// who sent it, holds it to the limits, counts it and logs it.
package front

import (
	"log/slog"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
)

// Config says what to believe and what to allow. The zero value believes no
// proxy and sets no limits.
type Config struct {
	PublicURL string         // scheme and host; if empty, each request's own
	Proxies   []netip.Prefix // whose forwarded headers are believed
	Rate      int            // requests a second from one client
	MaxBody   int64          // in bytes; a route may allow less
}

// A Front stands before one registry's routes.
type Front struct {
	Config
	Metrics *Metrics

	log          *slog.Logger
	clients      *limiter
	unnamedProxy sync.Once
}

// New returns a front with nothing counted yet.
func New(config Config, log *slog.Logger) *Front {
	return &Front{Config: config, Metrics: newMetrics(), log: log, clients: newLimiter(config.Rate)}
}

// A Refusal answers a request with an error, in the form that its route uses.
type Refusal func(c *gin.Context, status int, ociCode, message string)

// Middleware must come before every other handler.
func (f *Front) Middleware(refuse Refusal) gin.HandlerFunc {
	return func(c *gin.Context) {
		r, start := c.Request, time.Now()
		client := f.identify(r)
		// Deferred, since a handler ends half an answer with a panic.
		defer f.record(c, client, start)
		switch route := c.FullPath(); {
		case route != "/healthz" && route != "/readyz" && !f.clients.allow(client, start):
			c.Header("Retry-After", "1") // by then the client has a whole second's worth again
			refuse(c, http.StatusTooManyRequests, "TOOMANYREQUESTS", "this address is over the limit of "+strconv.Itoa(f.Rate)+" requests a second")
			c.Abort()
		case f.MaxBody > 0 && r.ContentLength > f.MaxBody:
			refuse(c, http.StatusRequestEntityTooLarge, "SIZE_INVALID", "the request is over the limit of "+strconv.FormatInt(f.MaxBody>>20, 10)+" MiB")
			c.Abort()
		case f.MaxBody > 0 && r.ContentLength < 0:
			r.Body = http.MaxBytesReader(c.Writer, r.Body, f.MaxBody)
		}
		c.Next()
	}
}

func (f *Front) record(c *gin.Context, client netip.Addr, start time.Time) {
	r, took, status, size := c.Request, time.Since(start), c.Writer.Status(), max(c.Writer.Size(), 0)
	// A ServeMux behind gin notes its pattern in the request.
	route := c.FullPath()
	if route == "" {
		route = r.Pattern
	}
	f.Metrics.observe(r.Method, route, status, size, took)
	if f.log.Enabled(r.Context(), slog.LevelDebug) {
		f.log.Debug("request", "method", r.Method, "path", r.URL.Path, "status", status, "bytes", size, "seconds", took.Seconds(), "client", client)
	}
}
