//go:build integration

package integration

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const anyLoopbackPort = "127.0.0.1:0"

var (
	laurelReady = regexp.MustCompile(`^RESP (\S+)\nHTTP (\S+)\n$`)
	redisReady  = regexp.MustCompile(`Ready to accept connections`)
)

// A server is a running Laurel or Redis.
type server struct {
	*process
	name  string
	addr  string
	url   string     // Laurel only
	flags serveFlags // Laurel only
}

// serveFlags are the flags of laurel serve. The zero value asks for a new folder,
// free ports and the default fsync mode.
type serveFlags struct {
	data, listen, http, fsync string
}

// launchLaurel starts Laurel and does not wait for it.
func launchLaurel(t *testing.T, flags serveFlags) *server {
	t.Helper()
	if flags.data == "" {
		flags.data = filepath.Join(t.TempDir(), "data")
	}
	cmd := exec.Command(laurelBinary(t), "serve",
		"--data", flags.data,
		"--listen", cmp.Or(flags.listen, anyLoopbackPort),
		"--http", cmp.Or(flags.http, anyLoopbackPort),
		"--fsync", cmp.Or(flags.fsync, "always"))
	return &server{process: spawn(t, cmd), name: "Laurel", flags: flags}
}

// started waits for a launched Laurel to serve or to exit, and reports whether it serves.
func (s *server) started() bool {
	s.t.Helper()
	match := s.await(laurelReady)
	if match != nil {
		s.addr, s.url = match[1], match[2]
	}
	return match != nil
}

// wantRefusal checks that a launched Laurel does not start, and says why.
func (s *server) wantRefusal(reason string) {
	s.t.Helper()
	if s.started() {
		s.t.Fatalf("Laurel started, want a refusal that says %q", reason)
	}
	s.wantExit(1)
	if !strings.Contains(s.stderr(), reason) {
		s.t.Fatalf("the refusal does not say %q", reason)
	}
}

func startLaurel(t *testing.T, flags serveFlags) *server {
	t.Helper()
	s := launchLaurel(t, flags)
	if !s.started() {
		t.Fatalf("Laurel did not start: %s", s.cmd.ProcessState)
	}
	return s
}

func startRedis(t *testing.T) *server {
	t.Helper()
	// Redis takes port 0 to mean no port, so it has to be given a free one.
	s := &server{name: "Redis", addr: "127.0.0.1:" + unusedPort(t)}
	host, port := s.hostPort()

	s.process = spawn(t, exec.Command(redisBinary(t, "redis-server"),
		"--bind", host, "--port", port, "--dir", t.TempDir(), "--save", "",
		"--hz", "500")) // by default the shortest blocking timeout lasts 100 ms
	if s.await(redisReady) == nil {
		t.Fatalf("Redis did not start:\n%s", s.stdout())
	}
	return s
}

func (s *server) hostPort() (host, port string) {
	host, port, _ = strings.Cut(s.addr, ":")
	return host, port
}
