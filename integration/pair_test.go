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

const (
	databases = 16
	// fence is sent after messages whose number is unknown, to mark where they end.
	fence = "nothing more"
)

var protocols = []string{"2", "3"}

// readWhole gives, for each type, the command that reads all of a value.
var readWhole = map[string]func(key string) []string{
	"string": func(key string) []string { return []string{"GET", key} },
	"zset":   func(key string) []string { return []string{"ZRANGE", key, "0", "-1", "WITHSCORES"} },
	"hash":   func(key string) []string { return []string{"HGETALL", key} },
	"set":    func(key string) []string { return []string{"SMEMBERS", key} },
	"list":   func(key string) []string { return []string{"LRANGE", key, "0", "-1"} },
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
	got, want := p.exchange(args)
	return p.judge(args, got, want)
}

func (p pair) exchange(args []string) (got, want reply) {
	p.t.Helper()
	p.write(testclient.Encode(args))
	return p.laurel.read(), p.redis.read()
}

// judge compares two replies to a command, as far as they are specified.
func (p pair) judge(args []string, got, want reply) reply {
	p.t.Helper()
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

// readToHangUp checks that both servers hang up, with the same last words.
func (p pair) readToHangUp() reply {
	p.t.Helper()
	got, want := p.laurel.readToHangUp(), p.redis.readToHangUp()
	p.compare([]string{"farewell"}, got, want)
	return want
}

// readUpTo returns what each server sends, up to and with the first reply that has the given text in it.
func (p pair) readUpTo(text string) (got, want reply) {
	p.t.Helper()
	gather := func(c client) reply {
		all := reply{Kind: testclient.Array}
		for {
			r, err := c.Receive()
			if err != nil {
				p.t.Fatalf("%s sent %s and then no %q: %v", c.server, clip(all), text, err)
			}
			if all.Items = append(all.Items, r); strings.Contains(r.String(), text) {
				return all
			}
		}
	}
	return gather(p.laurel), gather(p.redis)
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

// compareAfterCrash kills and restarts Laurel: whatever commands did, the log must be able to do again.
func compareAfterCrash(t *testing.T, laurel, redis *server, protocol string) {
	t.Helper()
	laurel.kill()
	dialPair(t, startLaurel(t, laurel.flags), redis, protocol).compareState()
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
