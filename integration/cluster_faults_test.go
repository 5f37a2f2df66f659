//go:build integration

package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
)

var (
	faultRounds = flag.Int("rounds", 6, "rounds of the cluster's fault test")
	faultFilter = flag.String("fault", "", "only the faults whose names contain this")
)

const (
	longestFault = 2500 * time.Millisecond // so that some end before an election, some during one, and most after
	keptLogBytes = 16 << 20                // what a leader keeps of its log after a snapshot
)

// A fault undoes itself before it returns, but does not wait for the cluster to recover.
type fault struct {
	name    string
	do      func(s *storm, leader, follower *node)
	settled bool // it starts only when all three vote
}

var faults = []fault{
	{"kill the leader", func(s *storm, l, _ *node) { s.failOver(l); s.start(l) }, true},
	{"isolate the leader", func(s *storm, l, _ *node) { s.partition(s.from(l), s.to(l)) }, false},
	{"wipe a follower", func(s *storm, _, f *node) { s.kill(f); s.wipe(f) }, true},
	{"pause the leader", func(s *storm, l, _ *node) { s.pause(l) }, false},
	{"kill all", func(s *storm, _, _ *node) { s.crash(s.nodes...) }, false},
	{"restart the leader", func(s *storm, l, _ *node) { s.stop(l); s.start(l) }, false},
	{"cut the way from the leader", func(s *storm, l, _ *node) { s.partition(s.from(l)) }, false},
	{"leave a follower behind", (*storm).leaveBehind, true},
	{"transfer", func(s *storm, l, f *node) { s.ask(l, "LB.CLUSTER", "TRANSFER", f.name) }, false},
	{"kill the leader and wipe it", func(s *storm, l, _ *node) { s.failOver(l); s.wipe(l) }, true},
	{"cut the way to the leader", func(s *storm, l, _ *node) { s.partition(s.to(l)) }, false},
	{"kill a follower", func(s *storm, _, f *node) { s.crash(f) }, false},
	{"cut one link", func(s *storm, l, f *node) { s.partition([]route{between(l, f), between(f, l)}[s.rng.IntN(2):]) }, false},
	{"pause a follower", func(s *storm, _, f *node) { s.pause(f) }, false},
	{"kill two", func(s *storm, l, f *node) { s.crash(l, f) }, false},
	{"isolate a follower", func(s *storm, _, f *node) { s.partition(s.from(f), s.to(f)) }, false},
	{"restart a follower", func(s *storm, _, f *node) { s.stop(f); s.start(f) }, false},
}

// A storm is a cluster under load and faults.
type storm struct {
	*trio
	rng       *rand.Rand
	history   *history
	players   []*clusterPlayer
	organiser *organiser
	failovers []time.Duration
}

// TestClusterFaults checks, after every round of faults, all that clients were told during it, and that the nodes agree.
func TestClusterFaults(t *testing.T) {
	logging.Disable()
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !strings.Contains(f.name, *faultFilter) })
	if len(chosen) == 0 {
		t.Fatalf("no fault's name contains %q", *faultFilter)
	}
	s := &storm{trio: startTrio(t, ""), rng: newRand(*firstSeed), history: &history{t: t, began: time.Now()}}
	c, crowd := dial(t, s.settle().server), []string{"ZADD", "crowd"}
	for i := range crowdRows {
		crowd = append(crowd, "1", strconv.Itoa(i))
	}
	c.want(join(crowd), fmt.Sprint(":", crowdRows))
	c.want(`LB.CREATE points {"keep":"sum","dedupe":"7d"}`, "+OK")
	c.want("LB.CREATE cup "+cupRules, "+OK")
	s.organiser = &organiser{t: t, rng: newRand(s.rng.Uint64()), leader: s.failoverClient()}
	names := []string{"ada", "bo", "cy"}
	for i, name := range names {
		c.do("LB.SUBMIT", "points", name, "0")
		s.players = append(s.players, newClusterPlayer(s.trio, name, names[(i+1)%len(names)], s.rng.Uint64()))
	}
	for _, p := range s.players {
		p.position = c.do("LB.POSITION").Text
	}
	for round := 0; round < *faultRounds && !t.Failed(); round++ {
		s.round(round+1, chosen[round%len(chosen)], chosen[s.rng.IntN(len(chosen))])
		s.history.check(s.trio)
		s.wantAgreement()
	}
	s.report()
}

// round has the second fault strike while the cluster recovers from the first, if it can.
func (s *storm) round(number int, first, second fault) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer cancel()
	s.load(ctx, &load)

	leader := s.settle()
	s.awaitWrite()
	time.Sleep(upTo(s.rng, 300*time.Millisecond))
	s.t.Logf("%s round %d: %s (%s leads)", time.Now().Format(time.StampMilli), number, first.name, leader.name)
	first.do(s, leader, s.others(leader)[s.rng.IntN(2)])
	if !second.settled && s.rng.IntN(2) == 0 {
		time.Sleep(upTo(s.rng, 300*time.Millisecond))
		for _, n := range s.nodes {
			if conn := asLeader(n.addr); conn != nil {
				leader = n
				conn.Close()
			}
		}
		s.t.Logf("%s then: %s (%s led last)", time.Now().Format(time.StampMilli), second.name, leader.name)
		second.do(s, leader, s.others(leader)[s.rng.IntN(2)])
	}
	s.settle()
	s.awaitWrite()
}

func (s *storm) load(ctx context.Context, load *sync.WaitGroup) {
	// The slow ones only read. They ask an old leader after a new one has taken writes, when the others are stuck waiting.
	const fast, slow = 4 * time.Millisecond, longestFault
	paces := []time.Duration{fast, fast, fast, slow, slow}
	for _, n := range s.nodes {
		for i, pace := range paces {
			rng := newRand(s.rng.Uint64())
			load.Go(func() {
				s.history.attend(ctx, n.index*len(paces)+i, n.addr, func() operation {
					rest(ctx, upTo(rng, pace))
					return randomOperation(rng, pace == fast)
				})
			})
		}
		rng := newRand(s.rng.Uint64())
		load.Go(func() {
			for rest(ctx, upTo(rng, 3*time.Second)) {
				s.ask(n, "BGSAVE")
			}
		})
	}
	for _, p := range s.players {
		load.Go(func() { p.play(ctx) })
	}
	load.Go(func() { s.organiser.organise(ctx) })
}

// awaitWrite waits for the answer to a write that is yet to be sent.
func (s *storm) awaitWrite() {
	s.t.Helper()
	now := s.history.now()
	waitUntil(s.t, "a write is answered", func() bool { return s.history.written.Load() > now })
}

func (s *storm) failOver(leader *node) {
	began := time.Now()
	s.kill(leader)
	s.awaitWrite()
	s.failovers = append(s.failovers, time.Since(began).Round(time.Millisecond))
}

func (s *storm) crash(nodes ...*node) {
	s.kill(nodes...)
	time.Sleep(upTo(s.rng, longestFault/2))
	s.start(nodes...)
}

func (s *storm) wipe(n *node) {
	must(s.t, os.RemoveAll(n.folder))
	s.start(n)
}

func (s *storm) pause(n *node) {
	must(s.t, n.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(upTo(s.rng, longestFault))
	s.wantSound()
	must(s.t, n.cmd.Process.Signal(syscall.SIGCONT))
}

func (s *storm) from(n *node) []route {
	return []route{between(n, s.others(n)[0]), between(n, s.others(n)[1])}
}

func (s *storm) to(n *node) []route {
	return []route{between(s.others(n)[0], n), between(s.others(n)[1], n)}
}

func (s *storm) partition(routes ...[]route) {
	cut := []func(route){s.stall, s.refuse}[s.rng.IntN(2)]
	for _, l := range slices.Concat(routes...) {
		cut(l)
	}
	time.Sleep(longestFault/4 + upTo(s.rng, longestFault))
	s.heal()
}

// leaveBehind brings a follower back once only the leader's snapshot can help it.
func (s *storm) leaveBehind(leader, follower *node) {
	s.kill(follower)
	for range keptLogBytes/largeBytes + 1 {
		s.ask(leader, "SET", "ballast", largeValue)
	}
	s.ask(leader, "SAVE")
	s.start(follower)
}

func (s *storm) report() {
	var points, retries, reads int
	for _, p := range s.players {
		points, retries, reads = points+p.points, retries+p.retries, reads+p.reads
	}
	s.t.Logf("%d operations answered and %d left in doubt; %d IDs with %d retries; %d reads after LB.AFTER; %d periods closed",
		s.history.answered, s.history.unknown, points, retries, reads, s.organiser.closed)
	if reads == 0 {
		s.t.Error("no read after LB.AFTER was answered")
	}
	if slices.Sort(s.failovers); len(s.failovers) > 0 {
		n := len(s.failovers)
		s.t.Logf("from the leader's death to an answered write, %d times: median %v, 99 in 100 within %v, longest %v",
			n, s.failovers[n/2], s.failovers[(n*99+99)/100-1], s.failovers[n-1])
	}
}
