//go:build unix

package testdb

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// nobody is the user that PostgreSQL runs as where the tests run as root, which it refuses.
const nobody = 65534

// OwnServer starts a PostgreSQL server for one test, from the programs in the folder that
// XRCAT_TEST_POSTGRES_BIN names. Without that it skips the test.
func OwnServer(t testing.TB) (url string, restart func()) {
	t.Helper()
	programs := os.Getenv("XRCAT_TEST_POSTGRES_BIN")
	if programs == "" {
		t.Skip("needs a PostgreSQL to restart: set XRCAT_TEST_POSTGRES_BIN to the folder of initdb and pg_ctl")
	}
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := os.MkdirTemp("", "xrcat-postgres-") // one of the test's own is closed to other users
	must(err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	must(os.Chmod(folder, 0o777))
	run := func(program string, args ...string) {
		command := exec.Command(filepath.Join(programs, program), append([]string{"-D", "data"}, args...)...)
		if command.Dir = folder; os.Geteuid() == 0 {
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", program, err, output)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	port := listener.Addr().(*net.TCPAddr).Port
	must(listener.Close())
	options := fmt.Sprintf("-p %d -k '' -c listen_addresses=127.0.0.1 -c fsync=off", port)
	run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
	run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
	t.Cleanup(func() { run("pg_ctl", "-m", "immediate", "stop") })
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", port), func() { run("pg_ctl", "-w", "-l", "log", "-m", "fast", "-o", options, "restart") }
}
