//go:build integration

package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

const (
	longestLife     = 300 * time.Millisecond // under load, before the kill
	longestRecovery = 20 * time.Millisecond  // before a kill that is meant to cut it short
	boardMembers    = 1000
)

// TestKill kills a server under load again and again on one folder, and checks each
// time that it comes back with every answered write, once, and no half of a transaction.
func TestKill(t *testing.T) {
	modes := []string{"always", "everysec"}
	for _, fsync := range modes {
		t.Run(fsync, func(t *testing.T) {
			rng := newRand(*firstSeed)
			var writers []*writer
			for i, depth := range []int{1, 1, 1, 8, 64, 500} {
				writers = append(writers, &writer{name: fmt.Sprint("writer", i), depth: depth, want: map[string]int{}})
			}
			laurel := startLaurel(t, serveFlags{fsync: fsync})
			flags := laurel.flags
			laurel.kill()

			for round := range max(1, *kills/len(modes)) {
				if !t.Run(fmt.Sprint("kill", round+1), func(t *testing.T) { killOnce(t, rng, flags, writers) }) {
					return
				}
			}
		})
	}
}

// killOnce leaves a killed server's folder, as it found one.
func killOnce(t *testing.T, rng *rand.Rand, flags serveFlags, writers []*writer) {
	laurel := startLaurel(t, flags)
	var load sync.WaitGroup
	defer load.Wait()
	defer laurel.kill()

	for _, w := range writers {
		c := dial(t, laurel)
		load.Go(func() { w.write(c) })
	}
	saver, pause := dial(t, laurel), upTo(rng, longestLife/2)
	load.Go(func() { save(saver, pause) })
	waitUntil(t, "every writer is answered", func() bool {
		return !slices.ContainsFunc(writers, func(w *writer) bool { return int(w.answered.Load()) == w.kept })
	})
	time.Sleep(upTo(rng, longestLife))
	if laurel.exited() {
		t.Fatalf("Laurel ended by itself: %s", laurel.cmd.ProcessState)
	}
	laurel.kill()
	load.Wait()

	// Recovery writes too, so it has to survive the same treatment.
	recovering := launchLaurel(t, flags)
	time.Sleep(upTo(rng, longestRecovery))
	recovering.kill()

	c := dial(t, startLaurel(t, flags))
	for _, w := range writers {
		w.check(c)
	}
}

func upTo(rng *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(rng.Int64N(int64(limit)))
}

// save asks for snapshots until the server is gone, so that kills fall inside them too.
func save(c client, pause time.Duration) {
	for i := 0; ; i++ {
		time.Sleep(pause)
		r, err := c.Do([]string{"BGSAVE", "SAVE"}[i%2])
		if err != nil {
			return
		}
		if r.Kind == testclient.Error && !strings.Contains(r.Text, "in progress") {
			c.t.Errorf("saving: %s", r)
		}
	}
}

// A writer makes numbered writes, each of which adds one point to its own board.
// So the board's total says how many survived, and that says what all its keys must hold.
// Increments, unlike plain stores, also show a write that was replayed twice.
type writer struct {
	name     string
	depth    int // writes in a pipeline
	sent     int
	answered atomic.Int64
	kept     int            // writes that the last check found
	want     map[string]int // the score that those give each "key member"
}

// A point is one added to a member's score.
type point struct{ key, member string }

// points says what write n does. Every third is a transaction, which reaches a key that all writers share.
func (w *writer) points(n int) []point {
	own := point{w.name, fmt.Sprint("m", n%boardMembers)}
	if n%3 != 0 {
		return []point{own}
	}
	return []point{{"shared", w.name}, own, {w.name + ":twin", own.member}}
}

func (w *writer) commands(n int) (commands [][]string) {
	for _, p := range w.points(n) {
		commands = append(commands, []string{"ZINCRBY", p.key, "1", p.member})
	}
	if len(commands) == 1 {
		return commands
	}
	return slices.Concat([][]string{{"MULTI"}}, commands, [][]string{{"EXEC"}})
}

// write writes until the server is gone.
func (w *writer) write(c client) {
	for {
		var pipeline [][]string
		for range w.depth {
			pipeline = append(pipeline, w.commands(w.sent)...)
			w.sent++
		}
		if c.SendRaw(testclient.Encode(pipeline...)) != nil {
			return
		}
		for _, args := range pipeline {
			r, err := c.Receive()
			switch {
			case err != nil:
				return
			case r.Kind == testclient.Error || r.Nil:
				c.t.Errorf("%s = %s", join(args), r)
				return
			case r.Kind != testclient.Status: // not the OK or QUEUED on the way to an EXEC
				w.answered.Add(1)
			}
		}
	}
}

// check compares a recovered server with what was answered, and carries on from what survived.
func (w *writer) check(c client) {
	got := map[string]int{}
	survived := 0
	for _, key := range []string{w.name, w.name + ":twin", "shared"} {
		for entry := range slices.Chunk(c.do(readWhole["zset"](key)...).Items, 2) {
			score, err := strconv.Atoi(entry[1].Text)
			must(c.t, err)
			if key == w.name {
				survived += score
			}
			if key != "shared" || entry[0].Text == w.name {
				got[key+" "+entry[0].Text] = score
			}
		}
	}
	if answered := int(w.answered.Load()); survived < answered || survived > w.sent {
		c.t.Fatalf("%s: %d writes survived, of %d answered and %d sent", w.name, survived, answered, w.sent)
	}

	for ; w.kept < survived; w.kept++ {
		for _, p := range w.points(w.kept) {
			w.want[p.key+" "+p.member]++
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(w.want)), slices.Collect(maps.Keys(got))) {
		if got[name] != w.want[name] {
			c.t.Fatalf("%s has %d points, but the first %d writes give it %d", name, got[name], survived, w.want[name])
		}
	}
	w.sent = survived
	w.answered.Store(int64(survived))
}
