package main

import (
	"net"
	"strings"
	"time"
)

const roundTrip = 40 * time.Millisecond

// A delayProxy makes a loopback server seem a round trip away. It limits no bandwidth,
// and has none of TCP's slow start, which on a real network holds back one connection more than many.
type delayProxy struct {
	net.Listener
	url string
}

func delay(serverURL string) (*delayProxy, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				server, err := net.Dial("tcp", strings.TrimPrefix(serverURL, "http://"))
				if err != nil {
					return
				}
				defer server.Close()
				time.Sleep(roundTrip) // TCP's handshake
				go forward(client, server)
				forward(server, client)
			}()
		}
	}()
	return &delayProxy{l, "http://" + l.Addr().String()}, nil
}

// forward passes on each piece half a round trip after it came, without holding up the next.
func forward(to, from net.Conn) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 4096)
	go func() {
		defer close(pieces)
		for buffer := make([]byte, 256<<10); ; {
			n, err := from.Read(buffer)
			pieces <- piece{append([]byte(nil), buffer[:n]...), time.Now().Add(roundTrip / 2)}
			if err != nil {
				return
			}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the reader above ends when the connections close
	}
}
