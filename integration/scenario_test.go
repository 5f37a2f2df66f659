//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

// TestScenarios plays the scenarios in testdata on Laurel and Redis side by side, in both protocols.
// They hold no replies: Redis supplies those, and -v shows them.
//
// Blank lines divide scenarios, each of which starts on empty servers with a "# title".
// The other lines say what a connection does, by any name:
//
//	a: ZADD board 1 ada         sends a command and reads its reply
//	a waits: BZPOPMIN board 0   sends a command and is blocked by it
//	a sends: ZCARD board        sends a command and reads nothing yet
//	a writes: "PING\r\n"        sends bytes as they are
//	a reads                     reads one reply
//	a leaves                    hangs up
//	a is dropped                reads until the server hangs up
//	time passes: 50ms           lets a deadline pass, with no command to make the server notice
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no scenarios: %v", err)
	}
	laurel, redis := startLaurel(t, serveFlags{}), startRedis(t)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for scenario := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(scenario, "\n")
			title := strings.TrimSuffix(filepath.Base(file), ".txt") + "/" + strings.TrimPrefix(lines[0], "# ")
			for _, protocol := range protocols {
				t.Run(title+"/RESP"+protocol, func(t *testing.T) {
					playScenario(t, lines[1:], func() pair { return dialPair(t, laurel, redis, protocol) })
				})
			}
		}
	}
}

func playScenario(t *testing.T, lines []string, connect func() pair) {
	observer := connect()
	waitUntil(t, "the last scenario's clients are gone", func() bool { return observer.bothBlock(0) })
	observer.do("FLUSHALL")

	actors := map[string]pair{}
	for _, line := range lines {
		t.Log(line)
		head, rest, _ := strings.Cut(line, ": ")
		if head == "time passes" {
			pause, err := time.ParseDuration(rest)
			must(t, err)
			time.Sleep(pause)
			continue
		}
		name, verb, _ := strings.Cut(head, " ")
		if _, ok := actors[name]; !ok {
			actors[name] = connect()
		}
		actors[name].act(verb, split(t, rest), observer)
	}
	observer.blocked()
	observer.compareState()
}

func (p pair) act(verb string, args []string, observer pair) {
	switch verb {
	case "":
		p.t.Log("   ", clip(p.do(args...)))
	case "waits":
		before := observer.blocked()
		p.write(testclient.Encode(args))
		waitUntil(p.t, "both servers block it", func() bool { return observer.bothBlock(before + 1) })
	case "sends":
		p.write(testclient.Encode(args))
	case "writes":
		p.write([]byte(strings.Join(args, "")))
	case "reads":
		p.t.Log("   ", clip(p.read()))
	case "leaves":
		// Redis sees a hang-up before a later command on another connection; Laurel need not.
		p.close()
		observer.redis.do("PING")
		observer.blocked()
	case "is dropped":
		p.t.Log("   ", clip(p.readToHangUp()))
	default:
		p.t.Fatalf("scenarios have no verb %q", verb)
	}
}

// blocked waits for the servers to agree on how many clients are blocked, and returns that.
func (p pair) blocked() (count int) {
	waitUntil(p.t, "Laurel has as many blocked clients as Redis", func() bool {
		count = p.redis.blocked()
		return p.laurel.blocked() == count
	})
	return count
}

func (p pair) bothBlock(count int) bool {
	return p.laurel.blocked() == count && p.redis.blocked() == count
}

func (c client) blocked() int {
	count, err := strconv.Atoi(c.info("blocked_clients"))
	must(c.t, err)
	return count
}
