//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

// startSource starts the Redis or Valkey that is in a folder of .tools.
func startSource(t *testing.T, tool string, flags ...string) *server {
	t.Helper()
	binary, err := exec.LookPath(filepath.Join(moduleRoot, ".tools", tool, "bin", "redis-server"))
	if err != nil {
		t.Fatalf("%v\nInstall it from the module's root:\n\t.ci/run tools", err)
	}
	port := unusedPort(t)
	s := &server{name: tool, addr: "127.0.0.1:" + port}
	s.process = spawn(t, exec.Command(binary, append([]string{"--bind", "127.0.0.1", "--port", port, "--dir", t.TempDir(), "--save", ""}, flags...)...))
	if s.await(redisReady) == nil {
		t.Fatalf("%s did not start:\n%s", tool, s.stdout())
	}
	return s
}

// startRedisCluster returns three masters.
func startRedisCluster(t *testing.T) (nodes []*server) {
	for i, slots := range []string{"0 5000", "5001 11000", "11001 16383"} {
		bus := unusedPort(t)
		node := startSource(t, "redis-7.2", "--cluster-enabled", "yes", "--cluster-port", bus)
		dial(t, node).want("CLUSTER ADDSLOTSRANGE "+slots, "+OK")
		dial(t, node).want(fmt.Sprint("CLUSTER SET-CONFIG-EPOCH ", i+1), "+OK")
		host, port := node.hostPort()
		for _, other := range nodes {
			dial(t, other).want(fmt.Sprint("CLUSTER MEET ", host, " ", port, " ", bus), "+OK")
		}
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		c := dial(t, node)
		waitUntil(t, "the cluster is up", func() bool { return strings.Contains(c.do("CLUSTER", "INFO").Text, "cluster_state:ok") })
	}
	return nodes
}

// migrate starts laurel migrate, with this server as its destination.
func (s *server) migrate(from string, flags ...string) *process {
	cmd := s.command("migrate")
	cmd.Args = slices.Concat(cmd.Args, []string{"redis://" + from}, flags)
	return spawn(s.t, cmd)
}

// wantFindings checks the exit status, and that each line before the summary is one of those wanted.
func (p *process) wantFindings(want ...string) {
	p.t.Helper()
	p.wantExit(min(2, 2*len(want)))
	var got []string
	for line := range strings.Lines(p.stdout()) {
		if !strings.HasPrefix(line, "Copied ") && !strings.HasPrefix(line, "Compared ") {
			got = append(got, strings.TrimSpace(line))
		}
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		p.t.Fatalf("it found\n%.4000s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// all runs commands in one pipeline.
func (c client) all(commands ...[]string) (replies []reply) {
	c.t.Helper()
	must(c.t, c.SendRaw(testclient.Encode(commands...)))
	for _, command := range commands {
		r := c.read()
		if r.Kind == testclient.Error && !strings.HasPrefix(r.Text, "MOVED") { // each node of a cluster takes its own
			c.t.Fatalf("%s: %s", clip(command), r)
		}
		replies = append(replies, r)
	}
	return replies
}

func (c client) lines(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		c.all(split(c.t, line))
	}
}

// filling returns a command that ends in n rows. In each item of a row, # stands for its number.
func filling(command string, n int, row ...string) []string {
	args := strings.Fields(command)
	for i := range n {
		for _, item := range row {
			args = append(args, strings.ReplaceAll(item, "#", strconv.Itoa(i)))
		}
	}
	return args
}

// contents reads everything in the plainest way, so as not to trust the comparison under test.
func contents(t *testing.T, servers ...*server) map[string]string {
	everything := map[string]string{}
	for _, s := range servers {
		c := dial(t, s)
		for db := 0; db < 16 && c.do("SELECT", strconv.Itoa(db)).Text == "OK"; db++ {
			for _, key := range c.do("KEYS", "*").Items {
				kind := c.do("TYPE", key.Text).Text
				read := map[string][]string{"string": {"GET"}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "list": {"LRANGE", "0", "-1"}, "zset": {"ZRANGE", "0", "-1", "WITHSCORES"}}[kind]
				got := c.all(slices.Insert(read, 1, key.Text), []string{"PEXPIRETIME", key.Text})
				var rows []string
				for i, item := range got[0].Items {
					if score, err := strconv.ParseFloat(item.Text, 64); kind == "zset" && i%2 == 1 && err == nil {
						item.Text = fmt.Sprint(score)
					}
					if kind == "hash" && i%2 == 1 {
						rows[i/2] += "=" + item.Text
					} else {
						rows = append(rows, item.Text)
					}
				}
				if kind == "hash" || kind == "set" {
					slices.Sort(rows)
				}
				everything[fmt.Sprintf("db %d %q", db, key.Text)] = fmt.Sprint(kind, " until ", got[1].Text, ": ", got[0].Text, strings.Join(rows, "\n"))
			}
		}
	}
	return everything
}

func wantSameContents(t *testing.T, laurel *server, source ...*server) {
	t.Helper()
	got, want := contents(t, laurel), contents(t, source...)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[key] != want[key] {
			t.Fatalf("%s is %q, want %q", key, clip(got[key]), clip(want[key]))
		}
	}
}

// A gate passes everything to a server. It shuts once, just before the nth request that holds a word.
type gate struct {
	addr       string
	shut, open chan struct{}
}

func newGate(t *testing.T, s *server, word string, nth int) *gate {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	g := &gate{listener.Addr().String(), make(chan struct{}), make(chan struct{})}
	var mu sync.Mutex
	pass := func(near, far net.Conn) {
		defer far.Close()
		for buf := make([]byte, 1<<20); ; {
			n, err := near.Read(buf)
			if mu.Lock(); bytes.Contains(buf[:n], []byte("\n"+word+"\r")) {
				if nth--; nth == 0 {
					close(g.shut)
					select {
					case <-g.open:
					case <-t.Context().Done():
					}
				}
			}
			mu.Unlock()
			if _, failed := far.Write(buf[:n]); err != nil || failed != nil {
				return
			}
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", s.addr); err == nil {
				go pass(near, far)
				go func() { _, _ = io.Copy(near, far); near.Close() }()
			}
		}
	}()
	return g
}

// meanwhile holds a migration at the gate while something else happens.
func (g *gate) meanwhile(p *process, happen func()) {
	p.t.Helper()
	select {
	case <-g.shut:
	case <-p.done:
		p.t.Fatalf("it ended before it came to the gate:\n%s", p.stdout())
	}
	happen()
	close(g.open)
}
