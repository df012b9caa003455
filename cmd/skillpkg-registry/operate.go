package main

import (
	"context"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/front"
)

// operation holds the flags of serve that say how it meets clients and operators.
type operation struct {
	config *registry.Config

	logFormat, logLevel string
	cert, key           string
	metrics             string
	proxies             []string
	maxBodyMiB          uint16
}

func operationFlags(cmd *cobra.Command, config *registry.Config) *operation {
	o, f, h := &operation{config: config}, cmd.Flags(), &config.HTTP
	f.StringVar(&o.logFormat, "log-format", "text", "the log's `FORMAT`: text or json")
	f.StringVar(&o.logLevel, "log-level", "info", "the least `LEVEL` to log: debug (a line for each request), info, warn or error")
	f.StringVar(&o.cert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	f.StringVar(&o.key, "tls-key", "", "the PEM `FILE` with the key of --tls-cert")
	f.StringVar(&h.PublicURL, "public-url", "", "the `URL` at which clients reach the registry, if it is behind a proxy")
	f.StringSliceVar(&o.proxies, "trusted-proxies", nil, "the `ADDRESSES` or networks whose X-Forwarded-For and X-Forwarded-Proto are believed")
	f.StringVar(&o.metrics, "metrics-listen", "", "an `ADDRESS` at which /metrics needs no token")
	f.IntVar(&h.Rate, "rate-limit", 5000, "the `REQUESTS` a second from one address other than loopback; 0 is no limit")
	f.Uint16Var(&o.maxBodyMiB, "max-body", 32, "the largest request, in `MiB`; most routes allow less")
	f.DurationVar(&h.Timeout, "client-timeout", registry.DefaultTimeout, "how long a client may take to send a request, or stop reading its answer")
	f.DurationVar(&h.Drain, "drain", 0, "how long to go on serving after a signal, while /readyz fails")
	f.DurationVar(&h.Grace, "shutdown-timeout", registry.DefaultGrace, "how long requests in progress then get to finish")
	return o
}

// apply checks the flags, and completes the config.
func (o *operation) apply(ctx context.Context) (err error) {
	h := &o.config.HTTP
	if o.config.Log, err = newLogger(o.logFormat, o.logLevel); err != nil {
		return err
	}
	if h.MaxBody = int64(o.maxBodyMiB) << 20; h.MaxBody == 0 || h.Timeout <= 0 || h.Grace <= 0 || h.Rate < 0 || h.Drain < 0 {
		return fault.Usage.New("--max-body, --client-timeout and --shutdown-timeout must be above zero, and --rate-limit and --drain may not be negative")
	}
	if h.PublicURL != "" {
		u, err := url.Parse(h.PublicURL)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
			return fault.Usage.New("--public-url takes a scheme and a host, such as https://skills.example.com, and no path: OCI clients need /v2 at the top")
		}
		h.PublicURL = u.Scheme + "://" + u.Host
	}
	for _, proxy := range o.proxies {
		network, err := front.ParseProxy(proxy)
		if err != nil {
			return err
		}
		h.Proxies = append(h.Proxies, network)
	}
	if (o.cert == "") != (o.key == "") {
		return fault.Usage.New("--tls-cert and --tls-key go together")
	} else if o.cert != "" {
		if h.TLS, err = front.TLS(o.cert, o.key, o.config.Log); err != nil {
			return err
		}
	}
	if o.metrics != "" {
		if h.Metrics, err = new(net.ListenConfig).Listen(ctx, "tcp", o.metrics); err != nil {
			return fault.Hint(err, "choose another address with --metrics-listen")
		}
		o.config.Log.Info("serving metrics", "address", h.Metrics.Addr().String())
	}
	return nil
}

func newLogger(format, least string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(least)) != nil {
		return nil, fault.Usage.New("--log-level is %q, not debug, info, warn or error", least)
	}
	switch options := (&slog.HandlerOptions{Level: level}); strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, fault.Usage.New("--log-format is %q, not text or json", format)
}
