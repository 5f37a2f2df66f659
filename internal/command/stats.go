package command

import (
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	maxCommands = 512
	tallyCount  = 16 // sessions are spread over them, so that cores seldom share a counter
)

// A tally is what some of the sessions have done.
type tally struct {
	hits, misses, expired atomic.Int64
	commands              [maxCommands]struct{ calls, nanos atomic.Int64 }
}

func (s *Session) tally() *tally { return &s.store.tallies[s.id%tallyCount] }

// Durations since epoch read only the monotonic clock, at half the cost of time.Now.
var epoch = time.Now()

// A lap times neighbouring calls of one command together, as a look at the clock for each would show.
type lap struct {
	command *Command
	calls   int64
	args    [][]byte // of the last
	start   time.Duration
}

// nextLap ends the lap, and starts one for a command, if that is not nil.
func (s *Session) nextLap(c *Command) {
	now := time.Since(epoch)
	if s.lap.command != nil {
		s.count(s.lap.command, s.lap.calls, now-s.lap.start)
		if s.lap.calls == 1 {
			s.noteIfSlow(s.lap.command, s.lap.args, now-s.lap.start)
		}
	}
	s.lap = lap{command: c, start: now}
}

func (s *Session) count(c *Command, calls int64, took time.Duration) {
	counts := &s.tally().commands[c.number]
	counts.calls.Add(calls)
	counts.nanos.Add(int64(took))
}

// countLookup notes a key that a reading command found or missed, once however often it asks.
func (s *Session) countLookup(e *entry, key []byte) {
	start := unsafe.SliceData(key)
	if s.counted == start && start != nil {
		return
	}
	s.counted = start
	if e.exists() {
		s.hits++
	} else {
		s.misses++
		s.announce(e, missEvent, "keymiss")
	}
}

// consult counts a key that a writing command only reads.
func (s *Session) consult(key []byte) *entry {
	e := s.find(key)
	s.countLookup(e, key)
	return e
}

func (s *Session) endCounts() {
	if s.lap.command != nil {
		s.nextLap(nil)
	}
	if s.hits > 0 {
		s.tally().hits.Add(s.hits)
	}
	if s.misses > 0 {
		s.tally().misses.Add(s.misses)
	}
	s.hits, s.misses, s.counted = 0, 0, nil
}

// Stats are a store's counts at one moment.
type Stats struct {
	Blocked, Hits, Misses, Expired, Calls int64
	Commands                              []Usage // those that have been called
}

// Usage is a command's calls, and their time in turns. What a script calls is timed as part of the script.
type Usage struct {
	Name  string
	Calls int64
	Time  time.Duration
}

// Stats returns the counts since the start, or since CONFIG RESETSTAT.
func (st *Store) Stats() Stats {
	stats := Stats{Blocked: st.blocked.Load()}
	for i := range st.tallies {
		stats.Hits += st.tallies[i].hits.Load()
		stats.Misses += st.tallies[i].misses.Load()
		stats.Expired += st.tallies[i].expired.Load()
	}
	for _, c := range st.Table.numbered {
		sum := Usage{Name: c.Name}
		for i := range st.tallies {
			sum.Calls += st.tallies[i].commands[c.number].calls.Load()
			sum.Time += time.Duration(st.tallies[i].commands[c.number].nanos.Load())
		}
		if stats.Calls += sum.Calls; sum.Calls > 0 {
			stats.Commands = append(stats.Commands, sum)
		}
	}
	return stats
}

func configResetStat(s *Session, _ [][]byte) error {
	for i := range s.store.tallies {
		t := &s.store.tallies[i]
		t.hits.Store(0)
		t.misses.Store(0)
		t.expired.Store(0)
		for j := range t.commands {
			t.commands[j].calls.Store(0)
			t.commands[j].nanos.Store(0)
		}
	}
	s.Out.OK()
	return nil
}
