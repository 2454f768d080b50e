// Package cluster spreads a run's calls over several processes, with protoactor's remote
// and cluster packages. Membership and the leader's lease are in PostgreSQL, and members
// talk only over mutual TLS. The leader hands out jobs and is the only one to commit.
package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/xrcat/xrcat/catalog"
)

// Config says how a member is reached, and what it collects.
type Config struct {
	// Listen is HOST:PORT, and Advertise is the one that others dial if that differs.
	Listen, Advertise         string
	CAFile, CertFile, KeyFile string
	// Server and Timeout are those of the member's calls.
	Server  string
	Timeout time.Duration
	// Instances are those that it collects, sorted.
	Instances []catalog.ID
	Version   string
	Log       *slog.Logger
}

// Check refuses a config that could not work, naming the flag. It contacts nothing.
func (c Config) Check() error {
	_, err := c.remote()
	return err
}

func (c Config) remote() (*remote.Config, error) {
	host, port, err := splitAddress("--cluster-listen", c.Listen)
	if err != nil {
		return nil, err
	}
	name := host
	if c.Advertise != "" {
		name, _, err = splitAddress("--cluster-advertise", c.Advertise)
		if err != nil {
			return nil, err
		}
	}
	if name == "" || net.ParseIP(name).IsUnspecified() {
		return nil, errors.New("--cluster-listen names no one address: give the others one to dial with --cluster-advertise HOST:PORT")
	}
	config, err := c.tls(name)
	if err != nil {
		return nil, err
	}
	options := []remote.ConfigOption{
		remote.WithDialOptions(grpc.WithTransportCredentials(credentials.NewTLS(config))),
		// gRPC's limit is on a whole batch, and a batch past it breaks the connection.
		remote.WithServerOptions(grpc.Creds(credentials.NewTLS(config)), grpc.MaxRecvMsgSize(math.MaxInt32)),
		remote.WithEndpointWriterBatchSize(8),
	}
	if c.Advertise != "" {
		options = append(options, remote.WithAdvertisedHost(c.Advertise))
	} else if port != 0 { // the library would advertise the resolved address, which the certificate may not name
		options = append(options, remote.WithAdvertisedHost(c.Listen))
	}
	if ip := net.ParseIP(host); ip != nil && ip.To4() == nil {
		host = "[" + host + "]"
	}
	r := remote.Configure(host, port, options...)
	r.MaxRetryCount = 1 // the next heartbeat greets the member again
	return r, nil
}

func splitAddress(flag, address string) (string, int, error) {
	host, text, err := net.SplitHostPort(address)
	port, badPort := strconv.ParseUint(text, 10, 16)
	if err != nil || badPort != nil {
		return "", 0, fmt.Errorf("%s: %q: want HOST:PORT, such as 10.0.0.5:8071", flag, address)
	}
	return host, int(port), nil
}

// tls makes one TLS config for both dialling and listening, and checks that the others will accept our certificate.
func (c Config) tls(name string) (*tls.Config, error) {
	if c.CAFile == "" || c.CertFile == "" || c.KeyFile == "" {
		return nil, errors.New("members talk only over mutual TLS: give --cluster-ca, --cluster-cert and --cluster-key")
	}
	pem, err := os.ReadFile(c.CAFile)
	roots := x509.NewCertPool()
	if err != nil {
		return nil, fmt.Errorf("--cluster-ca: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--cluster-ca: %s holds no certificate: want PEM", c.CAFile)
	}
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("--cluster-cert, --cluster-key: %w: want a certificate and its key, in PEM", err)
	}
	chain := x509.NewCertPool()
	for _, der := range pair.Certificate[1:] {
		if cert, err := x509.ParseCertificate(der); err == nil {
			chain.AddCert(cert)
		}
	}
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options := x509.VerifyOptions{DNSName: name, Roots: roots, Intermediates: chain, KeyUsages: []x509.ExtKeyUsage{usage}}
		if _, err := pair.Leaf.Verify(options); err != nil {
			return nil, fmt.Errorf("--cluster-cert: %w: it must be signed by --cluster-ca, name %s, and serve for both server and client",
				err, name)
		}
	}
	return &tls.Config{
		Certificates: []tls.Certificate{pair}, RootCAs: roots, ClientCAs: roots,
		ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}, nil
}
