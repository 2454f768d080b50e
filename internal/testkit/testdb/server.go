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
	"time"

	"github.com/jackc/pgx/v5"
)

// nobody is the user that servers run as where the tests run as root.
const nobody = 65534

// OwnServer starts a PostgreSQL server for one test, from the programs in the folder that
// XRCAT_TEST_POSTGRES_BIN names. Without that it skips the test.
func OwnServer(t testing.TB) (url string, restart func()) {
	t.Helper()
	programs := os.Getenv("XRCAT_TEST_POSTGRES_BIN")
	if programs == "" {
		t.Skip("needs a PostgreSQL to restart: set XRCAT_TEST_POSTGRES_BIN to the folder of initdb and pg_ctl")
	}
	folder := openFolder(t)
	run := func(program string, args ...string) {
		command := unprivileged(folder, filepath.Join(programs, program), append([]string{"-D", "data"}, args...)...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", program, err, output)
		}
	}
	port := FreePort(t)
	options := fmt.Sprintf("-p %d -k '' -c listen_addresses=127.0.0.1 -c fsync=off", port)
	run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync")
	run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
	t.Cleanup(func() { run("pg_ctl", "-m", "immediate", "stop") })
	restart = func() { run("pg_ctl", "-w", "-l", "log", "-m", "fast", "-o", options, "restart") }
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres", port), restart
}

// BehindPgBouncer starts PgBouncer in a pool mode before the database db, and gives the URL that goes through it.
// Without the program it skips the test.
func BehindPgBouncer(t testing.TB, db, mode string) (url string) {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		t.Skip("needs pgbouncer on the path")
	}
	target, err := pgx.ParseConfig(db)
	must(t, err)
	login := "user=" + target.User
	if target.Password != "" {
		login += " password=" + target.Password
	}
	folder, port := openFolder(t), FreePort(t)
	settings := fmt.Sprintf("[databases]\nxrcat = host=%s port=%d dbname=%s %s\n", target.Host, target.Port, target.Database, login) +
		fmt.Sprintf("[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\npool_mode = %s\n", port, mode) +
		"unix_socket_dir =\nauth_type = any\ndefault_pool_size = 50\n"
	must(t, os.WriteFile(filepath.Join(folder, "pgbouncer.ini"), []byte(settings), 0o644))
	command := unprivileged(folder, program, "pgbouncer.ini")
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	address := fmt.Sprintf("127.0.0.1:%d", port)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			must(t, conn.Close())
			return "postgres://xrcat@" + address + "/xrcat"
		}
	}
	t.Fatal("pgbouncer did not start")
	return ""
}

// FreePort finds a port on loopback for a program that cannot choose its own.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// openFolder makes a folder that any user may write. The test's own folder is closed to other users.
func openFolder(t testing.TB) string {
	folder, err := os.MkdirTemp("", "xrcat-server-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	must(t, os.Chmod(folder, 0o777))
	return folder
}

// unprivileged prepares a program that refuses to run as root.
func unprivileged(folder, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = folder
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}
