package front

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics answers Prometheus. Labels hold route patterns, and never a name
// or anything else that a client chose.
type Metrics struct {
	http.Handler

	registry *prometheus.Registry
	seconds  *prometheus.HistogramVec
	bytes    *prometheus.CounterVec

	mu     sync.RWMutex
	series map[labels]series // spares each request the formatting and hashing of its labels
}

type labels struct {
	method, route string
	status        int
}

type series struct {
	seconds prometheus.Observer
	bytes   prometheus.Counter
}

func newMetrics() *Metrics {
	names := []string{"method", "route", "status"}
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		series:   map[labels]series{},
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "skillpkg_http_request_duration_seconds", Help: "The time taken to answer requests.",
			Buckets: []float64{.001, .005, .01, .025, .1, .5, 2.5, 10, 60},
		}, names),
		bytes: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "skillpkg_http_response_bytes_total", Help: "The size of the answers' bodies."}, names),
	}
	m.registry.MustRegister(m.seconds, m.bytes, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
	return m
}

// Gauge adds a figure that is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

func (m *Metrics) observe(method, route string, status, size int, took time.Duration) {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
	default:
		method = "other"
	}
	key := labels{method, cmp.Or(route, "other"), status}
	m.mu.RLock()
	s, ok := m.series[key]
	m.mu.RUnlock()
	if !ok {
		values := []string{key.method, key.route, strconv.Itoa(status)}
		s = series{m.seconds.WithLabelValues(values...), m.bytes.WithLabelValues(values...)}
		m.mu.Lock()
		m.series[key] = s
		m.mu.Unlock()
	}
	s.seconds.Observe(took.Seconds())
	s.bytes.Add(float64(size))
}
