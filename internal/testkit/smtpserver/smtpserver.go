// Package smtpserver runs a real mail server for tests: Debian's python3-aiosmtpd, on loopback.
package smtpserver

import (
	"bytes"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

const (
	python = "/usr/bin/python3"
	// Password is the one that the server wants.
	Password = "hush-hush"
)

//go:embed server.py
var script string

// A Server keeps its port and its mails whether it is up or down.
type Server struct {
	// URL is for --smtp, and Certificate is the file for SSL_CERT_FILE.
	URL, Certificate string

	t        testing.TB
	folder   string
	listener *net.TCPListener
	stop     func()
}

// Start runs a server until the test ends. Without aiosmtpd the test is skipped.
func Start(t testing.TB) *Server {
	t.Helper()
	if exec.Command(python, "-c", "import importlib.util as u; exit(not u.find_spec('aiosmtpd'))").Run() != nil {
		t.Skip("needs a mail server: install Debian's python3-aiosmtpd")
	}
	s := &Server{t: t, folder: t.TempDir(), stop: func() {}}
	s.writeCertificate()
	var err error
	s.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	s.must(err)
	s.URL = "smtp://xrcat:" + Password + "@" + s.listener.Addr().String()
	t.Cleanup(func() {
		s.stop()
		_ = s.listener.Close()
	})
	s.Up()
	return s
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// writeCertificate borrows the certificate for 127.0.0.1 that httptest has.
func (s *Server) writeCertificate() {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	pair := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	s.must(err)
	s.Certificate = filepath.Join(s.folder, "cert.pem")
	s.must(os.WriteFile(s.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600))
	s.must(os.WriteFile(filepath.Join(s.folder, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

// Up starts the server's process.
func (s *Server) Up() {
	s.stop()
	socket, err := s.listener.File()
	s.must(err)
	defer socket.Close()
	process := exec.Command(python, "-W", "ignore", "-c", script, s.folder, Password)
	process.ExtraFiles = []*os.File{socket}
	s.must(process.Start())
	s.stop = func() {
		_ = process.Process.Kill()
		_ = process.Wait() // it was killed
	}
}

// Down kills the server. Its port stays taken, so that no other test gets it, and hangs up on every caller.
func (s *Server) Down() {
	s.stop()
	s.must(s.listener.SetDeadline(time.Time{}))
	var porter sync.WaitGroup
	porter.Go(func() {
		for {
			caller, err := s.listener.Accept()
			if err != nil {
				return
			}
			_ = caller.Close()
		}
	})
	s.stop = func() {
		_ = s.listener.SetDeadline(time.Unix(1, 0))
		porter.Wait()
	}
}

// A Mail is one that the server has accepted, decoded.
type Mail struct {
	Header              mail.Header
	Subject, Text, HTML string
}

// Mails gives those for an address, oldest first.
func (s *Server) Mails(to string) (mails []Mail) {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(s.folder, "*.eml"))
	s.must(err)
	for _, file := range files {
		raw, err := os.ReadFile(file)
		s.must(err)
		message, err := mail.ReadMessage(bytes.NewReader(raw))
		s.must(err)
		if message.Header.Get("To") == "<"+to+">" {
			mails = append(mails, s.decode(message))
		}
	}
	return mails
}

func (s *Server) decode(message *mail.Message) Mail {
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	s.must(err)
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	s.must(err)
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	next := func() string {
		part, err := parts.NextPart()
		s.must(err)
		text, err := io.ReadAll(part)
		s.must(err)
		return string(text)
	}
	return Mail{Header: message.Header, Subject: subject, Text: next(), HTML: next()}
}
