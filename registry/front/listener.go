package front

import (
	"net"
	"slices"
	"time"
)

// leastProgress is how many bytes a client must take in each time-out.
const leastProgress = 256 << 10

// EndStalls makes a listener's connections fail when the client stops reading.
// A time-out on the whole answer would also end a long sync or a large download.
func EndStalls(l net.Listener, timeout time.Duration) net.Listener { return listener{l, timeout} }

type listener struct {
	net.Listener
	timeout time.Duration
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		return &conn{tcp, l.timeout}, err
	}
	return c, err
}

type conn struct {
	*net.TCPConn
	timeout time.Duration
}

func (c *conn) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, leastProgress) {
		_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // if it is closed, Write says so
		n, err := c.TCPConn.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
