package front

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// TLS returns settings that serve a certificate from PEM files. They are read
// again each minute, so that a renewal needs no restart.
func TLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	var mu sync.Mutex
	current, read := &first, time.Now()
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > time.Minute {
			read = time.Now()
			if next, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
				log.Warn("keeping the old certificate", "cause", err)
			} else {
				current = &next
			}
		}
		return current, nil
	}}, nil
}
