package front

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// ParseProxy reads an address or a network, such as 10.0.0.7 or 10.0.0.0/8.
func ParseProxy(s string) (netip.Prefix, error) {
	s = strings.TrimSpace(s)
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(s)
	if err != nil {
		return network, fault.Usage.New("the proxy %q is neither an IP address nor a network such as 10.0.0.0/8", s)
	}
	return network, nil
}

func (f *Front) believes(addr netip.Addr) bool {
	return slices.ContainsFunc(f.Proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// identify returns the client's address, and leaves in the request only what
// handlers may believe.
func (f *Front) identify(r *http.Request) netip.Addr {
	client := parseHop(r.RemoteAddr)
	delete(r.Header, "X-Real-Ip")
	if scheme, host, ok := strings.Cut(f.PublicURL, "://"); ok {
		r.Host, r.Header["X-Forwarded-Proto"] = host, []string{scheme}
	} else if r.Header["X-Forwarded-Proto"] != nil && !f.believes(client) {
		delete(r.Header, "X-Forwarded-Proto")
		f.unnamedProxy.Do(func() {
			f.log.Warn("ignoring forwarded headers; behind a proxy, give --public-url and --trusted-proxies", "peer", client)
		})
	}
	forwarded := r.Header["X-Forwarded-For"]
	if forwarded == nil {
		return client
	}
	// Each proxy appends its peer, so only the end of the list is more than a claim.
	for _, hop := range slices.Backward(strings.Split(strings.Join(forwarded, ","), ",")) {
		addr := parseHop(strings.TrimSpace(hop))
		if !f.believes(client) || !addr.IsValid() {
			break
		}
		client, r.RemoteAddr = addr, netip.AddrPortFrom(addr, 0).String()
	}
	r.Header["X-Forwarded-For"] = []string{client.String()}
	return client
}

// parseHop reads an address with or without a port. Anything else gives the zero address.
func parseHop(s string) netip.Addr {
	withPort, err := netip.ParseAddrPort(s)
	addr := withPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(s)
	}
	return addr.Unmap().WithZone("")
}

// Origin returns where absolute URLs start, for a request that has passed the front.
func Origin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
