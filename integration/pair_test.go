//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/testclient"
)

const databases = 16

var protocols = []string{"2", "3"}

// readWhole gives, for each type, the command that reads all of a value.
var readWhole = map[string]func(key string) []string{
	"string": func(key string) []string { return []string{"GET", key} },
	"zset":   func(key string) []string { return []string{"ZRANGE", key, "0", "-1", "WITHSCORES"} },
}

// A pair is a connection to Laurel and one to Redis that are told the same things
// and must answer alike.
type pair struct {
	t             *testing.T
	laurel, redis client
}

func dialPair(t *testing.T, laurel, redis *server, protocol string) pair {
	t.Helper()
	p := pair{t: t, laurel: dial(t, laurel), redis: dial(t, redis)}
	if protocol != "2" {
		p.do("HELLO", protocol)
	}
	return p
}

// do runs a command on both servers, compares the replies, and returns that of Redis.
func (p pair) do(args ...string) reply {
	p.t.Helper()
	p.write(testclient.Encode(args))
	got, want := p.laurel.read(), p.redis.read()
	settle := unspecified[strings.ToUpper(args[0])]
	if settle != nil && got.Kind == want.Kind && want.Kind != testclient.Error && want.Text != "QUEUED" {
		got, want = settle(p, args, got, want)
	}
	p.compare(args, got, want)
	return want
}

func (p pair) write(wire []byte) {
	p.t.Helper()
	must(p.t, p.laurel.SendRaw(wire))
	must(p.t, p.redis.SendRaw(wire))
}

// read compares the next replies to the byte, whatever asked for them.
func (p pair) read() reply {
	p.t.Helper()
	got, want := p.laurel.read(), p.redis.read()
	p.compare([]string{"reply"}, got, want)
	return want
}

// readToHangUp checks that both servers hang up, with the same last words.
func (p pair) readToHangUp() reply {
	p.t.Helper()
	got, want := p.laurel.readToHangUp(), p.redis.readToHangUp()
	p.compare([]string{"farewell"}, got, want)
	return want
}

func (p pair) close() {
	p.laurel.Close()
	p.redis.Close()
}

func (p pair) compare(args []string, got, want reply) {
	p.t.Helper()
	if where := difference(got, want); where != "" {
		p.t.Fatalf("%s\nLaurel: %s\nRedis:  %s\n%s", clip(join(args)), clip(got), clip(want), where)
	}
}

// compareState compares every key of every database: its type, deadline and value.
func (p pair) compareState() {
	p.t.Helper()
	for db := range databases {
		p.do("SELECT", strconv.Itoa(db))
		p.do("DBSIZE")
		for _, key := range p.do("KEYS", "*").Items {
			p.do("PEXPIRETIME", key.Text)
			p.do(readWhole[p.do("TYPE", key.Text).Text](key.Text)...)
		}
	}
}

// difference says where two replies first differ, or nothing if they do not.
func difference(got, want reply) string {
	if want.Text == "-0" && got.Text == "0" {
		want.Text = "0" // Laurel has no negative zero; Redis drops the sign only in small sets
	}
	if got.Kind != want.Kind || got.Nil != want.Nil || got.Text != want.Text {
		return fmt.Sprintf("%s is not %s", clip(got), clip(want))
	}
	for i := range min(len(got.Items), len(want.Items)) {
		if where := difference(got.Items[i], want.Items[i]); where != "" {
			return fmt.Sprintf("item %d: %s", i, where)
		}
	}
	if len(got.Items) != len(want.Items) {
		return fmt.Sprintf("%d items, not %d", len(got.Items), len(want.Items))
	}
	return ""
}

// hasOption reports whether a command has a word among its arguments, in any case.
func hasOption(args []string, option string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, option) })
}
