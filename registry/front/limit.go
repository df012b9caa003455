package front

import (
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	burstSeconds = 10      // a client may use this many seconds' requests at once
	maxClients   = 100_000 // in one generation
)

// A limiter gives each client a bucket. One left alone for burstSeconds is as
// good as new, so two generations are all that it keeps.
type limiter struct {
	rate int

	mu         sync.Mutex
	young, old map[netip.Addr]*rate.Limiter
	turned     time.Time
}

func newLimiter(perSecond int) *limiter { return &limiter{rate: perSecond} }

func (l *limiter) allow(client netip.Addr, now time.Time) bool {
	if l.rate == 0 || client.IsLoopback() {
		return true
	}
	if client.Is6() { // one machine has a whole /64
		client = netip.PrefixFrom(client, 64).Masked().Addr()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.turned) > burstSeconds*time.Second || len(l.young) >= maxClients {
		l.young, l.old, l.turned = map[netip.Addr]*rate.Limiter{}, l.young, now
	}
	bucket := l.young[client]
	if bucket == nil {
		if bucket = l.old[client]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(l.rate), l.rate*burstSeconds)
		}
		l.young[client] = bucket
	}
	return bucket.AllowN(now, 1)
}
