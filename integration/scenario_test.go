//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestScenarios plays the scenarios in testdata on Laurel and Redis side by side, in both protocols.
// They hold no replies: Redis supplies those, and -v shows them.
//
// Blank lines divide scenarios, each of which starts on new servers with a "# title".
// The other lines say what a connection does, by any name:
//
//	a: ZADD board 1 ada         sends a command and reads its reply
//	a waits: BZPOPMIN board 0   sends a command and is blocked by it
//	a sends: ZCARD board        sends a command and reads nothing yet
//	a writes: "PING\r\n"        sends bytes as they are
//	a reads                     reads one reply
//	a reads up to: expired      reads until a reply has this text in it
//	a hears                     reads all that it has been sent, which may be nothing
//	a hears: SUBSCRIBE x y      sends a command first
//	a meets BUSY: PING          repeats a command until it gets the error
//	a leaves                    hangs up
//	a is dropped                reads until the server hangs up
//	time passes: 50ms           lets a deadline pass, with no command to make the server notice
//	the servers are gone        ends a scenario that leaves no state to compare
//
// In a command, <b> stands for the ID of connection b and <b.addr> for its address.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no scenarios: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for scenario := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(scenario, "\n")
			title := strings.TrimSuffix(filepath.Base(file), ".txt") + "/" + strings.TrimPrefix(lines[0], "# ")
			for _, protocol := range protocols {
				t.Run(title+"/RESP"+protocol, func(t *testing.T) { playScenario(t, lines[1:], protocol) })
			}
		}
	}
}

// A stage holds the connections of one scenario.
type stage struct {
	observer          pair
	actors            map[string]pair
	ofLaurel, ofRedis roster
}

func playScenario(t *testing.T, lines []string, protocol string) {
	laurel, redis := startLaurel(t, serveFlags{fsync: "everysec"}), startRedis(t)
	s := stage{observer: dialPair(t, laurel, redis, protocol), actors: map[string]pair{}}
	s.ofLaurel, s.ofRedis = newRoster(s.observer.laurel), newRoster(s.observer.redis)

	for _, line := range lines {
		t.Log(line)
		head, rest, _ := strings.Cut(line, ": ")
		switch head {
		case "the servers are gone":
			return
		case "time passes":
			pause, err := time.ParseDuration(rest)
			must(t, err)
			time.Sleep(pause)
			continue
		}
		name, verb, _ := strings.Cut(head, " ")
		if _, ok := s.actors[name]; !ok {
			p := dialPair(t, laurel, redis, protocol)
			s.actors[name] = p
			s.ofLaurel.enrol(name, p.laurel)
			s.ofRedis.enrol(name, p.redis)
		}
		s.act(s.actors[name], verb, split(t, rest))
	}
	s.observer.agreed("blocked_clients")
	s.observer.compareState()
}

func (s stage) act(p pair, verb string, args []string) {
	switch verb {
	case "", "reads":
		s.send(p, args)
		s.judge(p, args, p.laurel.read(), p.redis.read())
	case "waits":
		before := s.observer.agreed("blocked_clients")
		s.send(p, args)
		s.observer.awaitCount("blocked_clients", before+1)
	case "sends":
		s.send(p, args)
	case "writes":
		p.write([]byte(strings.Join(args, "")))
	case "reads up to":
		got, want := p.readUpTo(args[0])
		s.judge(p, nil, got, want)
	case "hears":
		s.send(p, args)
		s.send(p, []string{"PING", fence})
		got, want := p.readUpTo(fence)
		s.judge(p, nil, got, want)
	case "meets BUSY":
		s.judge(p, args, p.laurel.untilBusy(args), p.redis.untilBusy(args))
	case "leaves":
		// Redis sees a hang-up before a later command on another connection; Laurel need not.
		before := s.observer.agreed("connected_clients")
		p.close()
		s.observer.awaitCount("connected_clients", before-1)
		s.observer.agreed("blocked_clients")
	case "is dropped":
		p.t.Log("   ", clip(p.readToHangUp()))
	default:
		p.t.Fatalf("scenarios have no verb %q", verb)
	}
}

func (s stage) send(p pair, args []string) {
	if len(args) > 0 {
		must(p.t, p.laurel.Send(s.ofLaurel.fillIn(args)...))
		must(p.t, p.redis.Send(s.ofRedis.fillIn(args)...))
	}
}

func (s stage) judge(p pair, args []string, got, want reply) {
	if len(args) == 0 {
		args = []string{"reply"}
	}
	p.t.Log("   ", clip(p.judge(args, s.ofLaurel.mask(args, got), s.ofRedis.mask(args, want))))
}

func (c client) untilBusy(args []string) (r reply) {
	waitUntil(c.t, c.server+" is busy", func() bool {
		r = c.do(args...)
		return strings.HasPrefix(r.Text, "BUSY")
	})
	return r
}

// agreed waits for the servers to agree on a count in INFO, and returns it.
func (p pair) agreed(field string) (count int) {
	waitUntil(p.t, "Laurel has as many "+field+" as Redis", func() bool {
		count = p.redis.count(field)
		return p.laurel.count(field) == count
	})
	return count
}

func (p pair) awaitCount(field string, count int) {
	waitUntil(p.t, fmt.Sprintf("both servers have %d %s", count, field), func() bool {
		return p.laurel.count(field) == count && p.redis.count(field) == count
	})
}

func (c client) count(field string) int {
	count, err := strconv.Atoi(c.info(field))
	must(c.t, err)
	return count
}

func (c client) blocked() int { return c.count("blocked_clients") }
