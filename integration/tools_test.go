//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

// tool prepares one of Redis's own programs to run against a server.
func tool(t *testing.T, s *server, name, args string) *exec.Cmd {
	t.Helper()
	host, port := s.hostPort()
	return exec.Command(redisBinary(t, name), append([]string{"-h", host, "-p", port}, split(t, args)...)...)
}

func TestRedisCLI(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	for _, c := range []struct{ args, want string }{
		{"ZADD weekly 120 ada 95.5 bo", "2\n"},
		{"ZREVRANGE weekly 0 -1 WITHSCORES", "ada\n120\nbo\n95.5\n"},
		{"-3 --no-raw ZSCORE weekly bo", "(double) 95.5\n"},
		{"-n 1 EXISTS weekly", "0\n"},
		{"--no-raw GET weekly", "(error) WRONGTYPE Operation against a key holding the wrong kind of value\n"},
	} {
		if got := run(t, tool(t, laurel, "redis-cli", c.args)); got != c.want {
			t.Errorf("redis-cli %s printed %q, want %q", c.args, got, c.want)
		}
	}
}

func TestRedisCLIPipeAndScan(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	var commands [][]string
	var boards []string
	for i := range 5000 {
		boards = append(boards, fmt.Sprintf("board:%04d", i))
		commands = append(commands, []string{"ZADD", boards[i], "1", "ada"}, []string{"SET", fmt.Sprint("name:", i), "ada"})
	}

	pipe := tool(t, laurel, "redis-cli", "--pipe")
	pipe.Stdin = bytes.NewReader(testclient.Encode(commands...))
	if got, want := run(t, pipe), "errors: 0, replies: 10000"; !strings.Contains(got, want) {
		t.Fatalf("redis-cli --pipe printed %q, want %q", got, want)
	}

	scanned := strings.Fields(run(t, tool(t, laurel, "redis-cli", "--scan --pattern board:*")))
	slices.Sort(scanned)
	if scanned = slices.Compact(scanned); !slices.Equal(scanned, boards) {
		t.Errorf("redis-cli --scan found %d keys, want the %d boards: %s", len(scanned), len(boards), clip(scanned))
	}
}

func TestRedisBenchmark(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	// It exits with an error at the first error reply to a command that it measures.
	for _, options := range []string{"-P 1", "-P 16 -r 1000", "-3"} {
		report := run(t, tool(t, laurel, "redis-benchmark", "-t set,get,zadd,zpopmin -n 2000 --csv "+options))
		for _, row := range []string{`"SET",`, `"GET",`, `"ZADD",`, `"ZPOPMIN",`} {
			if !strings.Contains(report, row) {
				t.Errorf("redis-benchmark %s has no row %s\n%s", options, row, report)
			}
		}
	}
	dial(t, laurel).want("TYPE key:__rand_int__", "+string")
}
