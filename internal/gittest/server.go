package gittest

import (
	"io"
	"log"
	"net/http"
	"net/http/cgi" //nolint:gosec // on loopback, in tests
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

// ServedPath is where Serve puts the repository.
const ServedPath = "/oak/kit.git"

// A Server is git http-backend on loopback.
type Server struct {
	*httptest.Server
	Remote string // the repository's URL

	Requests atomic.Int64
	ByGit    atomic.Int64 // requests from the git binary, rather than go-git
	Sent     atomic.Int64 // bytes
}

// Serve serves the repository until the test ends. With a password, it lets in only the user "bot".
func (r *Repo) Serve(t testing.TB, password string) *Server {
	t.Helper()
	backend := &cgi.Handler{
		Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Root: ServedPath, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: []string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull},
	}
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if s.Requests.Add(1); request.Header.Get("Git-Protocol") != "" {
			s.ByGit.Add(1)
		}
		if user, given, _ := request.BasicAuth(); password != "" && (user != "bot" || given != password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if !strings.HasPrefix(request.URL.Path, ServedPath+"/") {
			w.WriteHeader(http.StatusNotFound)
		} else {
			backend.ServeHTTP(countingWriter{w, &s.Sent}, request)
		}
	}))
	t.Cleanup(s.Close)
	s.Remote = s.URL + ServedPath
	return s
}

type countingWriter struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.total.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}
