package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
)

type tlsFlags struct {
	TLSCert string `group:"Serving" name:"tls-cert" placeholder:"FILE" help:"Certificate chain (PEM) to serve HTTPS with. A renewed file is picked up without a restart."`
	TLSKey  string `group:"Serving" name:"tls-key" placeholder:"FILE" help:"Its private key (PEM)."`
}

// tlsConfig is nil for plain HTTP.
func (f tlsFlags) tlsConfig(log *slog.Logger) (*tls.Config, error) {
	if f == (tlsFlags{}) {
		return nil, nil
	}
	if f.TLSCert == "" || f.TLSKey == "" {
		return nil, wrongCall(errors.New("--tls-cert and --tls-key go together: give both, or neither"))
	}
	pair := &keyPair{files: f}
	if err := pair.refresh(); err != nil {
		return nil, wrongCall(fmt.Errorf("--tls-cert and --tls-key: %w; name the PEM files of a certificate and of its key", err))
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair.mu.Lock()
		defer pair.mu.Unlock()
		if err := pair.refresh(); err != nil {
			log.Warn("the new --tls-cert and --tls-key cannot be used, so the old ones stay", "error", err)
		}
		return pair.good, nil
	}}, nil
}

// A keyPair is the certificate and the key as their files now have them. While only one file has been renewed, the last good pair stays.
type keyPair struct {
	files tlsFlags

	mu   sync.Mutex
	seen [2]string
	good *tls.Certificate
}

// refresh reads the files again, which costs less than a handshake. It reports an error only the first time that it sees those contents.
func (p *keyPair) refresh() error {
	cert, certErr := settings.ReadText(p.files.TLSCert)
	key, keyErr := settings.ReadText(p.files.TLSKey)
	if p.good != nil && p.seen == [2]string{cert, key} {
		return nil
	}
	p.seen = [2]string{cert, key}
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err == nil {
		p.good = &pair
	}
	return err
}
