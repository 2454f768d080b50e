package xroad

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	connectTimeout = 15 * time.Second // our own server is near
	idleTimeout    = 25 * time.Second // the server closes idle connections after 30 s
	idleConns      = 512
)

var errWrongPin = errors.New("the certificate does not match the pin")

// A connectError is a failure to connect to our server or to agree on TLS with it.
type connectError struct{ error }

func (e *connectError) Unwrap() error { return e.error }

// newTransport makes a transport that speaks HTTP/1.1 and uses no proxy.
func newTransport(cfg Config, server *url.URL) (*http.Transport, error) {
	plain := &net.Dialer{Timeout: connectTimeout}
	transport := &http.Transport{
		MaxIdleConns: idleConns, MaxIdleConnsPerHost: idleConns, IdleConnTimeout: idleTimeout,
		DisableCompression: true, MaxResponseHeaderBytes: 256 << 10, ReadBufferSize: 16 << 10,
	}
	if server.Scheme == "http" {
		for _, flag := range [][2]string{
			{"--client-cert", cfg.CertFile}, {"--client-key", cfg.KeyFile}, {"--server-ca", cfg.CAFile},
			{"--server-name", cfg.ServerName}, {"--server-pin", cfg.Pin},
		} {
			if flag[1] != "" {
				return nil, fmt.Errorf("%s: has no effect, because --server is an http URL; use the server's https URL, or leave %[1]s out", flag[0])
			}
		}
		transport.DialContext = marked(plain.DialContext)
		return transport, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: cmp.Or(cfg.ServerName, server.Hostname())}
	if err := errors.Join(trust(config, cfg), identify(config, cfg)); err != nil {
		return nil, err
	}
	transport.DialTLSContext = marked((&tls.Dialer{NetDialer: plain, Config: config}).DialContext)
	return transport, nil
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// marked wraps the errors of dial in connectError.
func marked(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, &connectError{err}
		}
		return conn, nil
	}
}

// trust sets how the server is verified: by the CA file or else the system's roots, by a
// pin alone, or by both a CA file and a pin.
func trust(config *tls.Config, cfg Config) error {
	if name := cfg.ServerName; net.ParseIP(name) == nil && strings.ContainsAny(name, ":/ \t\r\n") {
		return errors.New("--server-name: not a host name; give a name from the server's certificate, without scheme or port")
	}
	if cfg.CAFile != "" {
		certs, err := readPEM("--server-ca", cfg.CAFile)
		if err != nil {
			return err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(certs) {
			return fmt.Errorf("--server-ca: %s holds no PEM certificate; give the server's internal TLS certificate or its issuer's "+
				"(openssl x509 -inform der converts a binary one)", cfg.CAFile)
		}
	}
	if cfg.Pin == "" {
		return nil
	}
	pin, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(cfg.Pin), ":", ""))
	if err != nil || len(pin) != sha256.Size {
		return errors.New("--server-pin: not a SHA-256 fingerprint; give the 64 hexadecimal digits that " +
			"openssl x509 -noout -fingerprint -sha256 prints for the server's certificate")
	}
	config.InsecureSkipVerify = cfg.CAFile == "" // the pin below takes the chain's place
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if sum := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(sum[:], pin) {
			return fmt.Errorf("%w: its SHA-256 is %x", errWrongPin, sum)
		}
		return nil
	}
	return nil
}

// identify sets our own certificate.
func identify(config *tls.Config, cfg Config) error {
	if cfg.CertFile == "" {
		if cfg.KeyFile != "" {
			return errors.New("--client-key: a key is of no use without its certificate; give --client-cert too")
		}
		return nil
	}
	cert, err := readPEM("--client-cert", cfg.CertFile)
	if err != nil {
		return err
	}
	key := cert
	if cfg.KeyFile != "" {
		key, err = readPEM("--client-key", cfg.KeyFile)
		if err != nil {
			return err
		}
	}
	pair, err := tls.X509KeyPair(cert, key)
	switch {
	case err == nil:
		// Send the certificate whichever issuers the server asks for. A Security Server compares the certificate
		// itself.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
		return nil
	case !x509.NewCertPool().AppendCertsFromPEM(cert):
		return fmt.Errorf("--client-cert: %s holds no PEM certificate; convert it with openssl x509 or openssl pkcs12", cfg.CertFile)
	case bytes.Contains(key, []byte("ENCRYPTED")):
		return errors.New("--client-key: the key is encrypted; decrypt it with openssl pkey and protect the file by its permissions")
	case cfg.KeyFile == "":
		return fmt.Errorf("--client-cert: %s does not hold the certificate's key; give --client-key too", cfg.CertFile)
	}
	return fmt.Errorf("--client-key: %s is not the key of --client-cert (%w); give that certificate's private key as PEM", cfg.KeyFile, err)
}

func readPEM(flag, path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a PEM file that this user can read", flag, err)
	}
	return bytes.TrimPrefix(text, []byte(bom)), nil
}
