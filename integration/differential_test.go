//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"
)

// A course is one kind of run. Size matters, since both servers treat each size differently.
type course struct {
	name    string
	members int
	forms   []form
	cost    int  // of a step; a run takes -steps divided by this
	scripts bool // half of the commands go through EVAL
	events  bool // keyspace notifications are compared too
}

var courses = []course{
	{name: "small", members: 12, forms: allForms, cost: 1},
	{name: "medium", members: 200, forms: allForms, cost: 2},      // values cross 128 elements in both directions
	{name: "wide", members: 600, forms: bulkForms, cost: 5},       // and here 512
	{name: "large", members: 25_000, forms: heavyForms, cost: 80}, // Laurel computes results of this size outside its locks
	{name: "bulky", members: 25_000, forms: bulkForms, cost: 60},
	{name: "scripts", members: 12, forms: allForms, cost: 3, scripts: true},
	{name: "events", members: 12, forms: allForms, cost: 3, events: true},
}

const (
	stateChecks = 20 // in a run
	recentSteps = 12 // shown with a failure
)

// TestDifferential sends the same random commands to Laurel and Redis, and wants the same bytes back.
// Even seeds speak RESP2 and odd ones RESP3.
func TestDifferential(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for _, course := range courses {
			protocol := protocols[seed%2]
			t.Run(fmt.Sprintf("seed%d/RESP%s/%s", seed, protocol, course.name), func(t *testing.T) {
				t.Parallel()
				race(t, seed, protocol, course)
			})
		}
	}
}

func race(t *testing.T, seed uint64, protocol string, course course) {
	laurel, redis := startLaurel(t, serveFlags{fsync: "everysec"}), startRedis(t)
	connect := func() pair { return dialPair(t, laurel, redis, protocol) }
	observer := connect()
	observer.redis.want("CONFIG SET locale-collate C", "+OK") // or SORT ALPHA follows the environment
	var events *eventFeed
	if course.events {
		events = newEventFeed(observer, connect())
	}
	// Two, so that one can change what the other watches.
	players := []*player{{name: "a", pair: connect(), events: events}, {name: "b", pair: connect(), events: events}}

	var history []string
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, step %d; the last commands were:\n%s",
				seed, len(history), strings.Join(history[max(0, len(history)-recentSteps):], "\n"))
		}
	}()

	g := newGenerator(seed, course.members, course.forms)
	length := *steps / course.cost
	for step := range length {
		p := pick(g, players...)
		args := p.choose(g)
		sent := args
		if course.scripts && g.oneIn(2) {
			sent = inScript(g, args)
		}
		history = append(history, p.name+": "+clip(join(sent)))
		p.play(sent, args)
		if step%(1+length/stateChecks) == 0 {
			observer.compareState()
		}
	}
	observer.compareState()

	history = append(history, "(Laurel is killed and restarted)")
	compareAfterCrash(t, laurel, redis, protocol)
}

// inScript wraps a command in a script that returns its reply.
func inScript(g *generator, args []string) []string {
	script := "return redis." + pick(g, "call", "pcall") + "(unpack(ARGV))"
	// In RESP3 a script gets maps and sets as tables, which have no order.
	if name := strings.ToUpper(args[0]); unspecified[name] == nil && name != "LCS" && g.oneIn(3) {
		script = "redis.setresp(3) " + script
	}
	return with([]string{pick(g, "EVAL", "EVAL", "EVAL", "EVAL_RO"), script, "0"}, args...)
}

// TestInsertsAtOnePlace wears out any scheme that numbers a list's elements and splits the gaps.
func TestInsertsAtOnePlace(t *testing.T) {
	const inserts = 1500
	laurel, redis := startLaurel(t, serveFlags{fsync: "everysec"}), startRedis(t)
	p := dialPair(t, laurel, redis, "2")
	for _, key := range []string{"before", "after", "zigzag"} {
		p.do("RPUSH", key, "head", memberName(0), "tail")
	}
	for n := 1; n <= inserts; n++ {
		p.do("LINSERT", "before", "BEFORE", memberName(0), memberName(n))
		p.do("LINSERT", "after", "AFTER", memberName(0), memberName(n))
		p.do("LINSERT", "zigzag", []string{"BEFORE", "AFTER"}[n%2], memberName(n-1), memberName(n))
		p.do("LPOS", "zigzag", memberName(n/2))
	}
	p.compareState()
	compareAfterCrash(t, laurel, redis, "2")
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
