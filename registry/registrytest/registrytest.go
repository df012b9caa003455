// Package registrytest runs a real registry inside a test, on loopback.
package registrytest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry"
)

// A Registry runs until Stop or the end of the test. Its methods end the test when they fail.
type Registry struct {
	URL     string
	Dir     string
	Token   string // the admin's
	Key     *trust.Key
	Handler http.Handler
	Stop    func()

	t testing.TB
}

// Start starts an empty registry that does not poll.
func Start(t testing.TB) *Registry {
	t.Helper()
	return StartWith(t, registry.Config{})
}

// StartWith starts a registry. Dir defaults to a temporary folder, and Log to the test's.
func StartWith(t testing.TB, config registry.Config) *Registry {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	if config.Shared == (registry.Shared{}) {
		config.Shared = Config(t, config.Dir).Shared
	}
	if config.Log == nil {
		config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	r, err := registry.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(r.Handler)
	stop := sync.OnceFunc(func() {
		server.Close()
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	token, err := os.ReadFile(config.TokenFile())
	if err != nil {
		t.Fatal(err)
	}
	return &Registry{server.URL, config.Dir, strings.TrimSpace(string(token)), r.Key, r.Handler, stop, t}
}

// Anonymous returns a client without a token.
func (r *Registry) Anonymous() *remote.Client { return &remote.Client{URL: r.URL} }

// Admin returns a client with the admin token.
func (r *Registry) Admin() *remote.Client { return &remote.Client{URL: r.URL, Token: r.Token} }

// Publish adds a repository to a public namespace.
func (r *Registry) Publish(url, namespace string) *api.SyncReport {
	r.t.Helper()
	return r.Add(api.AddRepo{URL: url, Namespace: namespace, Public: new(true)})
}

// Add adds a repository and waits for its first sync.
func (r *Registry) Add(request api.AddRepo) *api.SyncReport {
	r.t.Helper()
	report, err := r.Admin().AddRepo(r.t.Context(), request)
	if err != nil {
		r.t.Fatal(err)
	}
	return report
}

// Sync syncs every repository.
func (r *Registry) Sync() []api.SyncReport {
	r.t.Helper()
	reports, err := r.Admin().Sync(r.t.Context(), "")
	if err != nil {
		r.t.Fatal(err)
	}
	return reports
}
