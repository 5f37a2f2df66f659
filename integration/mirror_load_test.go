//go:build integration && unix

package integration

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"
)

var (
	mirrorRows   = flag.Int("mirror-rows", 6000, "rows of the closed period that is mirrored")
	mirrorOutage = flag.Duration("mirror-outage", 500*time.Millisecond, "how long the mirrors are stopped under load")
)

// submitUntil sends scores to a board one after another, and logs how long the answers took.
func submitUntil(c client, what, board string, members int, done func() bool) {
	var waits []time.Duration
	rng, began := newRand(*firstSeed), time.Now()
	for len(waits)%100 != 0 || len(waits) == 0 || !done() {
		start := time.Now()
		c.all([]string{"LB.SUBMIT", board, fmt.Sprint("player", rng.IntN(members)), strconv.Itoa(rng.IntN(1000))})
		waits = append(waits, time.Since(start))
	}
	slices.Sort(waits)
	c.t.Logf("%s: %d scores in %.1fs, median %v, p99 %v, worst %v", what, len(waits), time.Since(began).Seconds(), waits[len(waits)/2], waits[len(waits)*99/100], waits[len(waits)-1])
}

func after(d time.Duration) func() bool {
	start := time.Now()
	return func() bool { return time.Since(start) > d }
}

func fillPeriod(c client, board string, rows int) {
	rng := newRand(*firstSeed)
	for from := 0; from < rows; from += 10_000 {
		args := []string{"LB.IMPORT", board, "file", strconv.Itoa(from), "WITHSEGMENT", "land", "ROWS"}
		for i := from; i < min(from+10_000, rows); i++ {
			args = append(args, fmt.Sprint("player", i), strconv.Itoa(rng.IntN(rows/4)), fmt.Sprint("land", i%50))
		}
		c.all(args)
	}
}

const seasonBoard = `{"keep":"sum","period":{"every":"manual"},"segments":["land"],"mirror":{"every":"100ms"}}`

func mirrorsCatchUp(t *testing.T, mirrors []*mirrorServer) {
	const members = 3000
	s, c := startMirrored(t, t.TempDir(), mirrors...)
	c.lines("LB.CREATE b " + seasonBoard)
	fillPeriod(c, "b", members)
	wantMirrored(c, mirrors...)
	submitUntil(c, "mirrors running", "b", members, after(*mirrorOutage/4))

	var thaws []func()
	for _, m := range mirrors {
		thaws = append(thaws, m.freeze(t))
	}
	c.lines("LB.CLOSE b 1", "LB.ERASE player7")
	for quarter := range 4 {
		submitUntil(c, "mirrors stopped", "b", members, after(*mirrorOutage/4))
		t.Logf("after %d quarters of the outage: peak %d MiB", quarter+1, s.peakMiB())
	}
	lags := s.mirrorLags()
	if t.Log(lags); slices.Min(slices.Collect(maps.Values(lags))) == 0 {
		t.Errorf("the lags are %v, though all the mirrors are stopped", lags)
	}
	for _, thaw := range thaws {
		thaw()
	}
	start := time.Now()
	wantMirrored(c, mirrors...)
	t.Logf("caught up in %.1fs", time.Since(start).Seconds())
	waitUntil(t, "no mirror lags", func() bool { return slices.Max(slices.Collect(maps.Values(s.mirrorLags()))) == 0 })

	// A mirror that comes back empty is filled again, though no score changes.
	for _, m := range mirrors {
		m.empty(t)
	}
	wantMirrored(c, mirrors...)

	// One that hangs does not hold up a stop.
	for _, m := range mirrors {
		m.freeze(t)
	}
	submitUntil(c, "mirrors stopped", "b", members, after(200*time.Millisecond))
	s.stop()
}

// version returns that of the first period of the board b, once it is there whole.
func (m *mirrorServer) version() (version string) {
	_ = m.db.QueryRow("SELECT version FROM laurel_lists WHERE board = 'b' AND period = '1' AND state = 'closed'").Scan(&version)
	return version
}

func mirrorsTakeLongPeriod(t *testing.T, mirrors []*mirrorServer) {
	for _, m := range mirrors[:2] {
		s, c := startMirrored(t, t.TempDir(), m)
		c.lines("LB.CREATE b "+seasonBoard, `LB.CREATE busy {"keep":"sum"}`)
		fillPeriod(c, "b", *mirrorRows)
		submitUntil(c, "before", "busy", 1000, after(time.Duration(*mirrorRows)*2*time.Microsecond))
		for _, change := range []string{"LB.CLOSE b 1", "LB.SET b player7 1000000 PERIOD 1"} {
			before, peak, late := m.version(), s.peakMiB(), after(patience+time.Duration(*mirrorRows)*200*time.Microsecond)
			c.lines(change)
			submitUntil(c, m.name+" follows "+change, "busy", 1000, func() bool { return m.version() != before || late() })
			t.Logf("Laurel's peak went from %d to %d MiB", peak, s.peakMiB())
		}
		wantMirrored(c, m)
		s.kill()

		data := t.TempDir()
		restore(t, m.url, data).measure("restoring from " + m.name)
		_, c = startMirrored(t, data)
		wantMirrored(c, m)
	}
}
