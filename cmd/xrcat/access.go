package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister"
)

type accessFlags struct {
	AnonymousScopes    []string `group:"Access" default:"catalog,descriptions,operations" placeholder:"SCOPE" help:"What callers may do without registering: catalog, descriptions, operations (the default is these three), overview, usage, annotate, replicate; or none."`
	TrustedServer      []string `group:"Access" placeholder:"ADDRESS" help:"A Security Server whose word on the calling X-Road client is believed: its IP address or network, or its TLS certificate as a PEM file or a SHA-256. Repeatable."`
	ClientCertificates bool     `group:"Access" default:"true" negatable:"" help:"Ask callers over HTTPS for a certificate, which they need not have. On by default."`
}

func (f accessFlags) apply(config *lister.Config) (err error) {
	names := f.AnonymousScopes
	if len(names) == 1 && strings.EqualFold(strings.TrimSpace(names[0]), "none") {
		names = nil
	}
	config.AnonymousScopes, err = access.ParseScopes(names)
	if err != nil {
		return fmt.Errorf("--anonymous-scopes: %w; or none by itself", err)
	}
	for _, text := range f.TrustedServer {
		text = strings.TrimSpace(text)
		network, valid := parseNetwork(text)
		if valid {
			config.Trusted.Networks = append(config.Trusted.Networks, network)
			continue
		}
		sum, err := readCertificate(text)
		if err != nil {
			return fmt.Errorf("--trusted-server %q: want an IP address, a network such as 10.0.8.0/24, "+
				"or a certificate as a PEM file or a SHA-256; a host name will not do", text)
		}
		config.Trusted.Certificates = append(config.Trusted.Certificates, sum)
	}
	return nil
}

// trustClients makes the lister's TLS ask for a client's certificate. It is known by its SHA-256, so no CA is checked.
// The config is nil for plain HTTP.
func (f accessFlags) trustClients(config *tls.Config) error {
	if config != nil && f.ClientCertificates {
		config.ClientAuth = tls.RequestClientCert
		return nil
	}
	for _, text := range f.TrustedServer {
		if _, err := readCertificate(strings.TrimSpace(text)); err != nil {
			continue
		}
		if config == nil {
			return errors.New("--trusted-server names a certificate, which plain HTTP never shows: " +
				"add --tls-cert and --tls-key, or name the server's IP address")
		}
		return errors.New("--trusted-server names a certificate, which --no-client-certificates would never ask for: drop one of them")
	}
	return nil
}

// readCertificate gives the SHA-256 that text is, or that of the PEM file that it names.
func readCertificate(text string) (string, error) {
	sum, err := access.ParseCertificate(text)
	if err == nil {
		return sum, nil
	}
	pem, err := settings.ReadText(text)
	if err != nil {
		return "", errors.Join(err, errors.New("want a certificate's PEM file, or its SHA-256"))
	}
	return access.ParseCertificate(pem)
}
