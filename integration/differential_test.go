//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"
)

// A scale is the size of set that a run works on, since both servers treat each differently.
type scale struct {
	name    string
	members int
	forms   []form
	cost    int // of a step; a run takes -steps divided by this
}

var scales = []scale{
	{"small", 12, allForms, 1},
	{"medium", 200, allForms, 2},      // sets cross 128 members in both directions
	{"large", 25_000, heavyForms, 60}, // Laurel computes unions and ranges of this size outside its locks
}

const (
	stateChecks = 20 // in a run
	recentSteps = 12 // shown with a failure
)

// TestDifferential sends the same random commands to Laurel and Redis, and wants the same bytes back.
// Even seeds speak RESP2 and odd ones RESP3.
func TestDifferential(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for _, scale := range scales {
			protocol := protocols[seed%2]
			t.Run(fmt.Sprintf("seed%d/RESP%s/%s", seed, protocol, scale.name), func(t *testing.T) {
				t.Parallel()
				race(t, seed, protocol, scale)
			})
		}
	}
}

func race(t *testing.T, seed uint64, protocol string, scale scale) {
	laurel, redis := startLaurel(t, serveFlags{fsync: "everysec"}), startRedis(t)
	observer := dialPair(t, laurel, redis, protocol)
	// Two, so that one can change what the other watches.
	players := []*player{
		{name: "a", pair: dialPair(t, laurel, redis, protocol)},
		{name: "b", pair: dialPair(t, laurel, redis, protocol)},
	}

	var history []string
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, step %d; the last commands were:\n%s",
				seed, len(history), strings.Join(history[max(0, len(history)-recentSteps):], "\n"))
		}
	}()

	g := newGenerator(seed, scale.members, scale.forms)
	length := *steps / scale.cost
	for step := range length {
		p := pick(g, players...)
		args := p.choose(g)
		history = append(history, p.name+": "+clip(join(args)))
		p.play(args)
		if step%(1+length/stateChecks) == 0 {
			observer.compareState()
		}
	}
	observer.compareState()

	// Whatever the commands did, the log must be able to do again.
	history = append(history, "(Laurel is killed and restarted)")
	laurel.kill()
	dialPair(t, startLaurel(t, laurel.flags), redis, protocol).compareState()
}

// A player is a pair that knows whether it is in a transaction.
type player struct {
	pair
	name    string
	queuing bool
}

var endTransaction = compile("(EXEC | EXEC | EXEC | EXEC | EXEC | DISCARD)")

// choose draws commands until it has one with a single right outcome.
func (p *player) choose(g *generator) []string {
	if p.queuing && g.oneIn(4) {
		return g.expand(endTransaction)
	}
	for {
		args := g.command()
		key, byName := lexSource(args)
		switch {
		case p.queuing && (byName || unspecified[strings.ToUpper(args[0])] != nil):
			// Judging these takes a look at the data, which a transaction leaves no room for.
		case byName && !p.scoresAreEqual(key):
		default:
			return args
		}
	}
}

func (p *player) play(args []string) {
	ok := p.do(args...).Text == "OK"
	switch strings.ToUpper(args[0]) {
	case "MULTI":
		p.queuing = p.queuing || ok
	case "DISCARD":
		p.queuing = p.queuing && !ok
	case "EXEC":
		p.queuing = false // even one with the wrong arguments ends the transaction
	}
}

// lexSource returns the key that a command ranges over by name, if it does.
func lexSource(args []string) (key string, ok bool) {
	name, at := strings.ToUpper(args[0]), 1
	if name == "ZRANGESTORE" {
		at = 2
	}
	if at < len(args) && (strings.Contains(name, "LEX") || hasOption(args, "BYLEX")) {
		return args[at], true
	}
	return "", false
}

func (p *player) scoresAreEqual(key string) bool {
	lowest := p.redis.do("ZRANGE", key, "0", "0", "WITHSCORES")
	entry := cells(&lowest)
	if len(entry) != 2 {
		return true // there is no set
	}
	return p.redis.do("ZCOUNT", key, "("+entry[1].Text, "+inf").Text == "0"
}

// TestDeliberateDifferences holds Laurel to the places where it parts from Redis.
func TestDeliberateDifferences(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	c := dial(t, laurel)

	// Zero has no sign, even in a set that Redis would keep in its large form.
	c.want("ZADD board -0 ada 1 "+strings.Repeat("n", 65), ":2")
	c.want("ZSCORE board ada", `"0"`)

	// A request past a limit gets Redis's error, and then the limit.
	for request, want := range map[string]string{
		"*2147483648\r\n":      "invalid multibulk length: a request may have at most 16,777,216 arguments",
		"*1\r\n$536870913\r\n": "invalid bulk length: a value may have at most 512 MiB",
	} {
		c := dial(t, laurel)
		if err := c.SendRaw([]byte(request)); err != nil {
			t.Fatal(err)
		}
		if got, err := c.Receive(); err != nil || got.Text != "ERR Protocol error: "+want {
			t.Errorf("%q gives %s, %v", request, got, err)
		}
	}

	// A few bytes of request cannot ask for an endless reply.
	if got := c.do("ZRANDMEMBER", "board", "-16777217"); !strings.HasPrefix(got.Text, "ERR") {
		t.Errorf("ZRANDMEMBER past its limit = %s, want an error", clip(got))
	}
}
