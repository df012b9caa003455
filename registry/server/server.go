// Package server is a registry's HTTP face: its own API under /api/v1, and
// the OCI distribution API under /v2, where only referrers can be pushed.
package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/finder"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/registry/syncer"
)

// A Server holds what the handlers use.
type Server struct {
	Operation

	Store  *store.Store
	Guard  *access.Guard
	Syncer *syncer.Syncer
	Finder *finder.Finder
	Pages  http.Handler // answers every path outside the two APIs
	Log    *slog.Logger
	// Signers are the current keys, oldest first. Each signs the revocation lists.
	Signers []*trust.Signer

	board noticeBoard
}

// gin's mode is global, and its default prints every route to stdout.
var quietGin = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// Routes returns the handler of every route.
func (s *Server) Routes() *gin.Engine {
	quietGin()
	e := gin.New()
	e.HandleMethodNotAllowed = true
	e.RedirectTrailingSlash = false
	s.operate(e)
	e.Use(s.catchUp)
	read := []string{http.MethodGet, http.MethodHead}

	e.Match(read, "/healthz", s.health)
	e.GET(api.RegistryPath, s.handle(s.registry))
	e.POST(api.VersionsPath, s.handle(s.versions))
	e.POST(api.ArtifactsPath, s.handle(s.artifacts))
	e.POST(api.NoticesPath, s.handle(s.notices))
	e.POST(api.StatusPath, s.handle(s.setStatus))
	e.PUT(api.ChannelsPath, s.handle(s.setChannel))
	e.GET(api.SearchPath, s.handle(s.search))
	e.GET(api.SkillsPath+"/:namespace/:name", s.handle(s.info))
	e.GET(api.ReposPath, s.handle(s.listRepos))
	e.POST(api.ReposPath, s.handle(s.addRepo))
	e.POST(api.SyncPath, s.handle(s.sync))
	s.publishingRoutes(e)
	s.accessRoutes(e)

	e.Match(read, "/v2", s.handle(ping))
	e.Match(read, "/v2/", s.handle(ping))
	e.GET("/v2/_catalog", s.handle(catalog))
	e.GET("/v2/:namespace/:name/tags/list", s.handle(inSkill(tags)))
	e.Match(read, "/v2/:namespace/:name/manifests/:reference", s.handle(inSkill(s.manifest)))
	e.Match(read, "/v2/:namespace/:name/blobs/:digest", s.handle(inSkill(s.blob)))
	e.GET("/v2/:namespace/:name/referrers/:digest", s.handle(inSkill(s.referrers)))
	e.POST("/v2/:namespace/:name/blobs/uploads/", s.handle(publishing(s.upload)))
	e.Match([]string{http.MethodPatch, http.MethodPut}, "/v2/:namespace/:name/blobs/uploads/:id", s.handle(publishing(s.upload)))
	e.PUT("/v2/:namespace/:name/manifests/:reference", s.handle(publishing(s.attach)))

	e.NoRoute(func(c *gin.Context) {
		switch {
		case s.Exports.Has(c.Request):
			c.Status(http.StatusOK)
			s.Exports.ServeHTTP(c.Writer, c.Request)
		case isOCI(c.Request) || strings.HasPrefix(c.Request.URL.Path, "/api/"):
			s.handle(noRoute)(c)
		default:
			c.Status(http.StatusOK) // gin has set 404
			s.Pages.ServeHTTP(c.Writer, c.Request)
		}
	})
	e.NoMethod(s.handle(noMethod))
	return e
}

// A handler answers a request, or returns the error to answer with.
type handler func(*gin.Context, access.Caller) error

var noSniff = []string{"nosniff"}

func (s *Server) handle(h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		c.Writer.Header()["X-Content-Type-Options"] = noSniff
		token, err := tokenOf(c.Request)
		var caller access.Caller
		if err == nil {
			caller, err = s.Guard.Identify(token)
		}
		if err == nil {
			err = h(c, caller)
		}
		if err != nil {
			s.fail(c, err)
		}
	}
}

func isOCI(r *http.Request) bool { return r.URL.Path == "/v2" || strings.HasPrefix(r.URL.Path, "/v2/") }

// tokenOf takes Basic on /v2 only: a browser repeats it unasked, on any site's behalf.
func tokenOf(r *http.Request) (string, error) {
	header := r.Header.Get("Authorization")
	if header == "" || header == "Bearer "+anonymousToken {
		return "", nil
	}
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), nil
	}
	if _, password, ok := r.BasicAuth(); ok && isOCI(r) {
		return password, nil
	}
	return "", fault.Unauthorized.New("the Authorization header holds no Bearer token")
}

// A statusError has an HTTP status and an OCI error code that no fault.Kind gives.
type statusError struct {
	status        int
	code, message string
}

func (e *statusError) Error() string { return e.message }

func (s *Server) fail(c *gin.Context, err error) {
	answer, ok := errors.AsType[*statusError](err)
	if !ok {
		answer = &statusError{status: fault.KindOf(err).Status(), message: err.Error()}
	}
	if answer.status == http.StatusInternalServerError {
		if c.Request.Context().Err() == nil {
			s.Log.Error("request failed", "method", c.Request.Method, "path", c.Request.URL.Path, "cause", err)
		}
		answer.message = "the registry failed; its log has the cause"
	}
	if c.Writer.Written() {
		panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
	}
	if !isOCI(c.Request) {
		if answer.status == http.StatusUnauthorized {
			c.Header("WWW-Authenticate", `Bearer realm="skillpkg"`)
		}
		c.JSON(answer.status, api.Error{Message: answer.message, Hints: fault.Hints(err)})
		return
	}
	code := cmp.Or(answer.code, "UNSUPPORTED")
	if answer.status == http.StatusUnauthorized {
		code = "UNAUTHORIZED"
		s.challenge(c)
	}
	c.JSON(answer.status, gin.H{"errors": []gin.H{{"code": code, "message": answer.message}}})
}

func noRoute(c *gin.Context, caller access.Caller) error {
	switch {
	case !isOCI(c.Request):
		return fault.NotFound.New("no such route")
	case c.Request.Method == http.MethodGet || c.Request.Method == http.MethodHead:
		return unknownName(caller)
	}
	return noMethod(c, caller)
}

func noMethod(c *gin.Context, _ access.Caller) error {
	if isOCI(c.Request) {
		return errOnlyReferrers
	}
	return &statusError{status: http.StatusMethodNotAllowed, message: "this route does not take " + c.Request.Method}
}

const (
	maxRequestBytes = 16 << 20
	bodyTimeout     = 30 * time.Second
)

func decode[T any](c *gin.Context) (request T, err error) {
	// A deadline on the whole server would also end a long sync.
	control := http.NewResponseController(c.Writer)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	err = json.NewDecoder(http.MaxBytesReader(c.Writer, c.Request.Body, maxRequestBytes)).Decode(&request)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return request, fault.TooLarge.New("the request is over the limit of %d MiB", over.Limit>>20)
	} else if err != nil {
		return request, fault.Invalid.New("the request is not the JSON that this route takes: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	return request, nil
}

func (s *Server) health(c *gin.Context) {
	if err := s.Store.Ping(c.Request.Context()); err != nil {
		s.fail(c, err)
		return
	}
	c.String(http.StatusOK, "ok\n")
}
