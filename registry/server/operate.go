package server

import (
	"net/http"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/export"
	"github.com/skillpkg/skillpkg/registry/front"
	"github.com/skillpkg/skillpkg/registry/openapi"
)

// Operation holds what the routes for operators and for other clients use.
type Operation struct {
	Front    *front.Front
	Exports  *export.Handler
	Draining *atomic.Bool // set once the registry is about to stop
}

// operate must come before any other route is added, or that would pass by the front.
func (s *Server) operate(e *gin.Engine) {
	e.Use(s.Front.Middleware(func(c *gin.Context, status int, code, message string) {
		s.fail(c, &statusError{status, code, message})
	}))
	e.Match([]string{http.MethodGet, http.MethodHead}, "/readyz", s.ready)
	e.GET("/metrics", s.handle(func(c *gin.Context, caller access.Caller) error {
		err := caller.RequireAdmin()
		if err == nil {
			s.Front.Metrics.ServeHTTP(c.Writer, c.Request)
		}
		return err
	}))
	e.GET(openapi.Path, s.handle(func(c *gin.Context, _ access.Caller) error {
		description, err := openapi.JSON()
		if err == nil {
			c.Data(http.StatusOK, "application/json", description)
		}
		return err
	}))
}

func (s *Server) ready(c *gin.Context) {
	if s.Draining.Load() {
		c.String(http.StatusServiceUnavailable, "shutting down\n")
	} else if err := s.Store.Ping(c.Request.Context()); err != nil {
		s.Log.Warn("not ready", "cause", err)
		c.String(http.StatusServiceUnavailable, "the database does not answer\n")
	} else {
		c.String(http.StatusOK, "ok\n")
	}
}
