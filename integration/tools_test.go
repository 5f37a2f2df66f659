//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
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

func TestRedisCLIKeyReports(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		c := dial(t, s)
		for _, line := range []string{
			"MSET short a long abcde", "ZADD board 1 ada 2 bo", "HSET profile name Ada", "SADD friends a b c", "RPUSH queue a b c d",
		} {
			c.do(split(t, line)...)
		}
		wantPrinted(t, run(t, tool(t, s, "redis-cli", "--bigkeys")),
			"Sampled 6 keys", `"long"' has 5 bytes`, `"board"' has 2 members`, `"profile"' has 1 fields`,
			`"friends"' has 3 members`, `"queue"' has 4 items`)

		c.want("SET huge "+strings.Repeat("x", 10_000), "+OK")
		wantPrinted(t, run(t, tool(t, s, "redis-cli", "--memkeys")), `Biggest string found '"huge"'`)
	})
}

// redis-cli builds its help from COMMAND DOCS, as it does at every prompt, and aborts if that is misshapen.
func TestRedisCLIHelp(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		wantPrinted(t, run(t, tool(t, s, "redis-cli", "help zscore")), "ZSCORE", "summary:")
	})
}

func TestRedisCLIEval(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		dial(t, s).want("ZADD weekly 120 ada 95.5 bo 7 cy", ":3")
		got := run(t, tool(t, s, "redis-cli", "--eval testdata/clients/top.lua weekly , 2"))
		if want := "1. ada 120\n2. bo 95.5\n"; got != want {
			t.Errorf("redis-cli --eval printed %q, want %q", got, want)
		}
	})
}

func TestRedisBenchmark(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		for _, options := range []string{"-P 1", "-P 16 -r 1000", "-3"} {
			// It exits with an error at the first error reply to a command that it measures.
			benchmark := spawn(t, tool(t, s, "redis-benchmark", "-n 320 -c 10 --csv "+options))
			if s.name == "Laurel" {
				benchmark.wantExit(1) // the last of its default tests needs streams
				wantPrinted(t, benchmark.stderr(), "XADD", "leaves out streams")
			} else {
				benchmark.wantExit(0)
			}
			wantPrinted(t, benchmark.stdout(), `"PING_INLINE",`, `"PING_MBULK",`, `"SET",`, `"GET",`, `"INCR",`,
				`"LPUSH",`, `"RPUSH",`, `"LPOP",`, `"RPOP",`, `"SADD",`, `"HSET",`, `"SPOP",`, `"ZADD",`, `"ZPOPMIN",`,
				`"LRANGE_100 `, `"LRANGE_600 `, `"MSET `)
			if warning := benchmark.stderr(); strings.Contains(warning, "WARN") {
				t.Errorf("redis-benchmark %s warned: %s", options, warning)
			}
		}
		dial(t, s).want("GET counter:__rand_int__", `"640"`)
	})
}

func TestPrometheusExporter(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		c := dial(t, s)
		c.want("ZADD board 1 ada 2 bo", ":2")
		c.want("SET token x EX 1000", "+OK")

		metrics := scrapeThroughExporter(t, s, "--check-keys", "db0=board")
		for _, line := range []string{
			`redis_up 1`,
			`redis_exporter_last_scrape_error{err=""} 0`,
			`redis_db_keys{db="db0"} 2`,
			`redis_db_keys{db="db15"} 0`,
			`redis_db_keys_expiring{db="db0"} 1`,
			`redis_key_size{db="db0",key="board"} 2`,
			`redis_commands_total{cmd="zadd"} 1`,
			`redis_connected_clients 2`,
			`redis_blocked_clients 0`,
			`redis_connected_slaves 0`,
			`redis_loading_dump_file 0`,
		} {
			wantPrinted(t, metrics, "\n"+line+"\n")
		}
		wantPrinted(t, metrics, `redis_version="7.2.`, `role="master"`)
		// What the exporter's own dashboard draws, and what the usual alerts read.
		for name := range strings.FieldsSeq(`uptime_in_seconds memory_used_bytes memory_max_bytes config_maxclients
			commands_processed_total commands_duration_seconds_total connections_received_total rejected_connections_total
			keyspace_hits_total keyspace_misses_total expired_keys_total evicted_keys_total
			net_input_bytes_total net_output_bytes_total rdb_last_save_timestamp_seconds slowlog_length`) {
			wantPrinted(t, metrics, "\n# TYPE redis_"+name+" ")
		}
	})
}

// scrapeThroughExporter starts Prometheus's redis_exporter, and returns its first page of metrics.
func scrapeThroughExporter(t *testing.T, s *server, flags ...string) string {
	t.Helper()
	binary, err := exec.LookPath(filepath.Join(moduleRoot, ".tools", "exporter", "usr", "bin", "prometheus-redis-exporter"))
	if err != nil {
		t.Fatalf("%v\nInstall it from the module's root:\n\t.ci/run tools", err)
	}
	// Given port 0, it would not say which port it got.
	addr := "127.0.0.1:" + unusedPort(t)
	exporter := spawn(t, exec.Command(binary, append(flags, "--redis.addr", s.addr, "--web.listen-address", addr)...))

	var page []byte
	waitUntil(t, "the exporter answers", func() bool {
		response, err := (&http.Client{Timeout: patience}).Get("http://" + addr + "/metrics")
		if err != nil {
			return exporter.exited()
		}
		defer response.Body.Close()
		page, err = io.ReadAll(response.Body)
		must(t, err)
		return true
	})
	if strings.Contains(exporter.stderr(), "level=error") {
		t.Error("the exporter logged an error")
	}
	_, metrics, _ := strings.Cut(string(page), "# HELP redis_") // what comes before is about the exporter itself
	return metrics
}

func wantPrinted(t *testing.T, printed string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			t.Errorf("no %q in %q", part, clip(printed))
		}
	}
}
