package laurel

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

// onDisk is a server's configuration on a disk in memory, with files small enough to fill.
func onDisk(disk *memfs.FS) Config {
	return Config{
		Data: "data", Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler),
		journal: journal.Options{FS: disk, SegmentBytes: 16 << 10, ReserveBytes: 32 << 10},
	}
}

func start(t testing.TB, config Config) *Server {
	t.Helper()
	s, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

type client struct {
	*testclient.Conn
	t testing.TB
}

func connect(t testing.TB, s *Server) client {
	t.Helper()
	c, err := testclient.Dial(s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return client{c, t}
}

func (c client) do(args ...string) testclient.Reply {
	c.t.Helper()
	return c.pipeline(args)[0]
}

func (c client) pipeline(commands ...[]string) []testclient.Reply {
	c.t.Helper()
	err := c.SendRaw(testclient.Encode(commands...))
	replies := make([]testclient.Reply, len(commands))
	for i := 0; i < len(commands) && err == nil; i++ {
		replies[i], err = c.Receive()
	}
	if err != nil {
		c.t.Fatalf("%.80q: %v", commands[0], err)
	}
	return replies
}

// expect sends a command, split at spaces, and wants a reply that starts with the text.
func (c client) expect(command, want string) {
	c.t.Helper()
	if got := c.do(strings.Fields(command)...).String(); !strings.HasPrefix(got, want) {
		c.t.Fatalf("%s gives %.200s, want %s", command, got, want)
	}
}

// fill adds members prefix0, prefix1 and so on, each with its number as its score.
func (c client) fill(key, prefix string, n int) {
	args := []string{"ZADD", key}
	for i := range n {
		args = append(args, fmt.Sprint(i), fmt.Sprint(prefix, i))
	}
	c.do(args...)
}

// dump returns a line for each key of the first databases.
func (c client) dump(databases int) (lines []string) {
	for db := range databases {
		c.do("SELECT", fmt.Sprint(db))
		for _, key := range c.do("KEYS", "*").Items {
			k := key.Text
			value := c.pipeline([]string{"PEXPIRETIME", k}, []string{"GET", k}, []string{"ZRANGE", k, "0", "-1", "WITHSCORES"},
				[]string{"HGETALL", k}, []string{"SMEMBERS", k}, []string{"LRANGE", k, "0", "-1"},
				[]string{"LB.INFO", k}, []string{"LB.TOP", k, "COUNT", "10000", "WINDOW", "w", "WITHTIME", "WITHMETA", "WITHSEGMENT", "s"})
			lines = append(lines, fmt.Sprint(db, key, value))
		}
	}
	slices.Sort(lines)
	return lines
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
