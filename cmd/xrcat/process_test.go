package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

// asProgram in the environment makes the test binary be xrcat.
const asProgram = "BE_XRCAT"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A process is an xrcat of its own, which can be killed.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output *syncBuffer
	ended  chan struct{}
}

// start runs a command with only the shell's environment. It is killed when the test ends.
func (env shell) start(t testing.TB, args ...string) *process {
	t.Helper()
	p := &process{t, exec.Command(os.Args[0], args...), &syncBuffer{}, make(chan struct{})} //nolint:noctx // Cleanup kills it
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = p.output, p.output, []string{asProgram + "=1"}
	for name, value := range env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.cmd.Wait(); close(p.ended) }()
	t.Cleanup(func() { p.stop(os.Kill) })
	return p
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// stop sends a signal, and gives the exit status once the process has ended.
func (p *process) stop(signal os.Signal) int {
	p.t.Helper()
	_ = p.cmd.Process.Signal(signal) // it may have ended
	select {
	case <-p.ended:
	case <-time.After(2 * time.Minute):
		p.t.Fatalf("%v did not end it: %s", signal, p.output)
	}
	return p.cmd.ProcessState.ExitCode()
}

// lister waits until the process listens, and gives a client for it.
func (p *process) lister() *apptest.Story {
	p.t.Helper()
	address := regexp.MustCompile(`msg=listening url=(\S+)`)
	apptest.Eventually(p.t, "it listens", func() bool { return address.MatchString(p.output.String()) || !p.running() })
	if !p.running() {
		p.t.Fatalf("it ended: %s", p.output)
	}
	return &apptest.Story{T: p.t, URL: address.FindStringSubmatch(p.output.String())[1]}
}
