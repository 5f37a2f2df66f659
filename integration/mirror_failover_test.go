//go:build integration && unix

package integration

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
)

var mirrorPause = flag.Bool("mirror-pause", false, "also pause a leader inside a mirror's transaction, which the database ends after 15 s")

func mirrorsOutliveKilledLeader(t *testing.T, mirrors []*mirrorServer) {
	failOverMidway(t, mirrors, func(cluster *trio, leader *node) func() {
		cluster.kill(leader)
		return func() { cluster.start(leader) }
	})
}

func mirrorsOutlivePausedLeader(t *testing.T, mirrors []*mirrorServer) {
	if !*mirrorPause {
		t.Skip("it needs -mirror-pause")
	}
	failOverMidway(t, mirrors, func(_ *trio, leader *node) func() {
		must(t, leader.cmd.Process.Signal(syscall.SIGSTOP))
		return func() { must(t, leader.cmd.Process.Signal(syscall.SIGCONT)) }
	})
}

// failOverMidway takes the leader away while it is replacing a closed period, and brings it back once its rows are out of date.
func failOverMidway(t *testing.T, mirrors []*mirrorServer, remove func(*trio, *node) (bringBack func())) {
	cluster := startTrio(t, "", mirrorFlags(mirrors)...)
	old := cluster.settle()
	c := dial(t, old.server)
	c.lines("LB.CREATE b " + seasonBoard)
	fillPeriod(c, "b", 3000)
	wantMirrored(c, mirrors...)

	// A row that is not committed stands in the way of the period's, which the leader must then wait for.
	var releases []func() error
	for _, m := range mirrors[:2] {
		tx, err := m.db.Begin()
		must(t, err)
		t.Cleanup(func() { _ = tx.Rollback() })
		_, err = tx.Exec("INSERT INTO laurel_standings (db, board, window_name, period, position, place, member, score) VALUES (0, 'b', '', '1', 2500, 0, '', '')")
		must(t, err)
		releases = append(releases, tx.Rollback)
	}
	c.lines("LB.CLOSE b 1")
	waitUntil(t, "both databases lag", func() bool {
		lags := old.writingLags()
		return len(slices.DeleteFunc(lags, func(lag float64) bool { return lag < 0.3 })) >= 2
	})
	bringBack := remove(cluster, old)
	for _, release := range releases {
		must(t, release())
	}

	var heir *node
	waitUntil(t, "another node leads", func() bool {
		for _, n := range cluster.others(old) {
			if cluster.ask(n, "LB.SET", "b", "player7", "9999", "PERIOD", "1").Items != nil {
				heir = n
			}
		}
		return heir != nil
	})
	c = dial(t, heir.server)
	c.lines("LB.ERASE player8", "LB.SUBMIT b ada 1")
	wantMirrored(c, mirrors...)

	bringBack()
	leader := cluster.settle()
	wantMirrored(dial(t, leader.server), mirrors...)
	for _, n := range cluster.others(leader) {
		waitUntil(t, fmt.Sprint("the follower ", n.name, " writes to no mirror"), func() bool { return len(n.writingLags()) == 0 })
	}
	cluster.wantAgreement()
}

func (n *node) writingLags() []float64 {
	n.url = n.await(laurelReady)[2]
	return slices.Collect(maps.Values(n.mirrorLags()))
}
