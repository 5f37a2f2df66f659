//go:build integration

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
)

// A process is a program that a test started. It does not outlive the test.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string // the folder that holds its stdout and stderr
	done   chan struct{}
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, output: t.TempDir(), done: make(chan struct{})}
	stdout, err := os.Create(filepath.Join(p.output, "stdout"))
	must(t, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(p.output, "stderr"))
	must(t, err)
	defer stderr.Close()

	cmd.Stdout, cmd.Stderr = stdout, stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // wantExit tells how it went
		close(p.done)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() && p.stderr() != "" {
			t.Logf("%s wrote:\n%s", filepath.Base(cmd.Path), p.stderr())
		}
	})
	return p
}

// run runs a program that must succeed, and returns what it printed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	p := spawn(t, cmd)
	p.wantExit(0)
	return p.stdout()
}

func (p *process) stdout() string { return p.read("stdout") }
func (p *process) stderr() string { return p.read("stderr") }

func (p *process) read(stream string) string {
	text, err := os.ReadFile(filepath.Join(p.output, stream))
	must(p.t, err)
	return string(text)
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// await waits for the process to print a match, which it returns. It returns nil if the process exits first.
func (p *process) await(pattern *regexp.Regexp) (match []string) {
	p.t.Helper()
	waitUntil(p.t, "it prints "+pattern.String(), func() bool {
		match = pattern.FindStringSubmatch(p.stdout())
		return match != nil || p.exited()
	})
	return match
}

func (p *process) wantExit(code int) {
	p.t.Helper()
	waitUntil(p.t, p.cmd.String()+" exits", p.exited)
	if p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s ended with %s, want exit status %d\n%s", p.cmd, p.cmd.ProcessState, code, p.stdout())
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.done
}

// stop asks for a clean stop, and fails the test on any other.
func (p *process) stop() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.wantExit(0)
}
