package xroad

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

type identity struct {
	cert, key, pin string
	pair           tls.Certificate
}

// newIdentity saves a self-signed certificate as an editor on Windows would.
func newIdentity(t *testing.T) identity {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{DNSNames: []string{"ss.example"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	save := func(kind string, der []byte) string {
		path, text := filepath.Join(t.TempDir(), "file.pem"), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		if err := os.WriteFile(path, []byte(bom+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	return identity{
		cert: save("CERTIFICATE", cert), key: save("PRIVATE KEY", der),
		pin:  strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(cert)), " ", ":"),
		pair: tls.Certificate{Certificate: [][]byte{cert}, PrivateKey: key},
	}
}

func TestTheServerIsAlwaysVerified(t *testing.T) {
	theirs, ours := newIdentity(t), newIdentity(t)
	server := quietServer(t, answering(clientsJSON))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{theirs.pair}, ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	server.StartTLS()
	for _, row := range []struct {
		cfg    Config
		remedy string // empty for success
	}{
		{Config{CAFile: theirs.cert, ServerName: "ss.example"}, ""},
		{Config{Pin: theirs.pin}, ""},
		{Config{Pin: strings.ToLower(strings.ReplaceAll(theirs.pin, ":", ""))}, ""},
		{Config{ServerName: "ss.example"}, "--server-ca"},
		{Config{CAFile: theirs.cert}, "--server-name"},
		{Config{CAFile: ours.cert, ServerName: "ss.example", Pin: theirs.pin}, "--server-ca"},
		{Config{CAFile: theirs.cert, ServerName: "ss.example", Pin: ours.pin}, "--server-pin"},
		{Config{Pin: ours.pin}, "--server-pin"},
	} {
		row.cfg.Server, row.cfg.CertFile, row.cfg.KeyFile = server.URL, ours.cert, ours.key
		err := ask(t.Context(), connect(t, row.cfg), catalog.ListClients)
		if row.remedy == "" {
			if err != nil {
				t.Errorf("%+v: %v", row.cfg, err)
			}
		} else if fault := wantFault(t, row.cfg, err, faults.Ours, faults.Setup); !strings.Contains(fault.Remedy, row.remedy) {
			t.Errorf("%+v: remedy %q lacks %s", row.cfg, fault.Remedy, row.remedy)
		}
	}
	wantFault(t, "no certificate", ask(t.Context(), connect(t, Config{Server: server.URL, Pin: theirs.pin}), catalog.ListClients), faults.Ours, faults.Setup)
}

func TestAWrongPortIsOurSetUp(t *testing.T) {
	server := quietServer(t, answering(""))
	server.Start()
	secure := connect(t, Config{Server: strings.Replace(server.URL, "http", "https", 1)})
	wantFault(t, "no TLS", ask(t.Context(), secure, catalog.ListSOAP), faults.Ours, faults.Setup)
	server.Close()
	wantFault(t, "closed", ask(t.Context(), connect(t, Config{Server: server.URL}), catalog.ListSOAP), faults.Transient, faults.Setup)
}

func TestBadSettingsNameTheirFlag(t *testing.T) {
	const https = "https://ss.example"
	a, b := newIdentity(t), newIdentity(t)
	for cfg, flag := range map[Config]string{
		{}:                                    "--server",
		{Server: "ss.example:8080"}:           "--server",
		{Server: "http://u:secret@ss"}:        "--server",
		{Server: "http://ss:99999"}:           "--server",
		{Server: "http://ss/?a=b"}:            "--server",
		{Server: "http://ss", Pin: a.pin}:     "--server-pin",
		{Server: https, Pin: "abcd"}:          "--server-pin",
		{Server: https, ServerName: "a:1"}:    "--server-name",
		{Server: https, CAFile: a.key}:        "--server-ca",
		{Server: https, CAFile: a.cert + "x"}: "--server-ca",
		{Server: https, KeyFile: a.key}:       "--client-key",
		{Server: https, CertFile: a.cert}:     "--client-cert",

		{Server: https, CertFile: a.key, KeyFile: a.key}:        "--client-cert",
		{Server: https, CertFile: a.cert, KeyFile: b.key}:       "--client-key",
		{Server: https, Client: catalog.SubsystemID{Code: "x"}}: "--client",
	} {
		if flag != "--client" {
			cfg.Client = caller
		}
		if _, err := New(cfg); err == nil || !strings.HasPrefix(err.Error(), flag+": ") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: error = %v, want one about %s", cfg, err, flag)
		}
	}
}
