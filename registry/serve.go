package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/skillpkg/skillpkg/registry/front"
)

// HTTP says how a registry meets its clients.
type HTTP struct {
	front.Config
	TLS     *tls.Config   // nil is plain HTTP
	Metrics net.Listener  // if set, Serve answers /metrics on it, to anyone
	Timeout time.Duration // for a request to arrive, and for a client that stops reading; zero is DefaultTimeout
	Drain   time.Duration // how long to go on serving, not ready, before shutdown
	Grace   time.Duration // for requests in progress at shutdown; zero is DefaultGrace
}

// The defaults of HTTP.
const (
	DefaultTimeout = time.Minute
	DefaultGrace   = 15 * time.Second
)

func (r *Registry) newFront(config HTTP) *front.Front {
	f := front.New(config.Config, r.log)
	f.Metrics.Gauge("skillpkg_skills", "The skills in the registry.", func() float64 { return float64(len(r.store.Names())) })
	f.Metrics.Gauge("skillpkg_namespaces", "The namespaces in the registry.", func() float64 { return float64(len(r.store.Namespaces())) })
	f.Metrics.Gauge("skillpkg_last_change", "The number of the last change that this process has seen.", func() float64 {
		cursor, _ := r.store.Cursor()
		return float64(cursor)
	})
	r.http, r.metrics = config, f.Metrics
	return f
}

func (r *Registry) newServer(handler http.Handler) *http.Server {
	timeout := cmp.Or(r.http.Timeout, DefaultTimeout)
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: min(timeout, 10*time.Second),
		ReadTimeout:       timeout, // it ends with the body, so a long sync outlasts it
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(r.log.Handler(), slog.LevelWarn),
	}
}

// Serve answers requests until ctx ends, then lets those in progress finish.
// Syncs stop at once: the next start takes them up where they were.
func (r *Registry) Serve(ctx context.Context, listener net.Listener) error {
	s, failed := r.newServer(r.Handler), make(chan error, 2)
	defer s.Close()
	listener = front.EndStalls(listener, s.ReadTimeout)
	if r.http.TLS != nil {
		// HTTP/1.1 only: there, a client that stops reading shows on its connection.
		listener = tls.NewListener(listener, r.http.TLS)
	}
	go func() { failed <- s.Serve(listener) }()
	if r.http.Metrics != nil {
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", r.metrics)
		metrics := r.newServer(mux)
		defer metrics.Close()
		go func() { failed <- metrics.Serve(r.http.Metrics) }()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	r.log.Info("shutting down")
	r.draining.Store(true)
	time.Sleep(r.http.Drain)
	s.RegisterOnShutdown(r.syncer.Close)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(r.http.Grace, DefaultGrace))
	defer cancel()
	if s.Shutdown(ctx) != nil {
		r.log.Warn("ending the requests that are still in progress")
	}
	return nil
}
