//go:build unix

package cluster_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// Members are real processes. If GOFLAGS builds them with the race detector, its reports fail no test,
// since protoactor's cluster has races of its own.
var (
	binary string
	build  = sync.OnceValue(func() error {
		if output, err := exec.Command("go", "build", "-o", binary, "github.com/xrcat/xrcat/cmd/xrcat").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
)

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "xrcat-cluster-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "xrcat")
	m.Run()
}

// A farm is members around one database. Its story only reads.
type farm struct {
	*apptest.Story
	server, certificate string
	members             map[string]*exec.Cmd // by address
	logOf               map[string]func() []byte
}

func newFarm(t testing.TB, db string, sim *simulator.Server) *farm {
	f := &farm{Story: apptest.New(t, db, sim), members: map[string]*exec.Cmd{}, logOf: map[string]func() []byte{}}
	f.Must(build())
	server := httptest.NewServer(sim)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	f.server, f.certificate = server.URL, f.newCertificate()
	return f
}

// newCertificate makes one that is its own CA, in a file with its key.
func (f *farm) newCertificate() string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	f.Must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	f.Must(err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	f.Must(err)
	file := filepath.Join(f.T.TempDir(), "member.pem")
	f.Must(os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})), 0o600))
	return file
}

// join starts a member with one worker in each pool, and gives its address once it is in the cluster.
func (f *farm) join(flags ...string) (address string) {
	log, err := os.Create(filepath.Join(f.T.TempDir(), "log"))
	f.Must(err)
	command := exec.Command(binary, append([]string{
		"serve", "--db", f.DB, "--server", f.server, "--client", "ZZ/GOV/1/catalog", "--schedule", "off", "--listen", "127.0.0.1:0",
		"--pool", "list-methods=1,fetch-wsdl=1,fetch-openapi=1", "--cluster-listen", "127.0.0.1:0",
		"--cluster-ca", f.certificate, "--cluster-cert", f.certificate, "--cluster-key", f.certificate,
	}, flags...)...)
	command.Stderr = log
	f.Must(command.Start())
	logged := func() []byte { text, _ := os.ReadFile(log.Name()); return text }
	f.T.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
		if _ = log.Close(); f.T.Failed() {
			f.T.Logf("%s:\n%s", address, logged())
		}
	})
	apptest.Eventually(f.T, "a member joins", func() bool {
		if match := regexp.MustCompile(`joining the cluster" address=(\S+)`).FindSubmatch(logged()); match != nil {
			address = string(match[1])
		}
		return address != "" && f.member(address).ID != "" && f.leader("") != ""
	})
	f.members[address], f.logOf[address] = command, logged
	return address
}

func (f *farm) member(address string) (found runstate.Member) {
	members, _ := f.Store.Members(testdb.Admin(f.T)) // none while the database restarts
	for _, m := range members {
		if m.Address == address {
			found = m
		}
	}
	return found
}

// leader is the address of one that says it leads, other than former.
func (f *farm) leader(former string) string {
	members, _ := f.Store.Members(testdb.Admin(f.T))
	for _, m := range members {
		if m.Leader && m.Address != former {
			return m.Address
		}
	}
	return ""
}

func (f *farm) requestRun() {
	if response := f.Admin("POST", "/admin/runs", "{}"); response.Status/100 != 2 {
		f.T.Fatalf("request a run: %+v", response)
	}
}

func (f *farm) inFlight(calls int) {
	apptest.Eventually(f.T, fmt.Sprint(calls, " calls are in flight"), func() bool { return f.Sim.Stats().Held >= calls })
}

// goodRun waits for one after the run with an id.
func (f *farm) goodRun(after int64) (run runstate.Run) {
	apptest.Eventually(f.T, "a run succeeds", func() bool {
		if runs, _ := f.Store.Runs(testdb.Admin(f.T), 0, 1); len(runs) > 0 {
			run = runs[0]
		}
		return run.ID > after && run.Good()
	})
	return run
}
