package command

import (
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/calendar"
	"github.com/laurel/laurel/internal/keyspace"
)

var clockCommands = []Command{
	{Name: "lb.clock", Arity: 2, Flags: deletes | AllKeys | NoScript, Run: setClock},
}

// A Clock gives turns their time, in Unix milliseconds. It never goes back: a
// key that has been seen to expire, or a period to end, must stay so.
type Clock struct {
	Manual bool  // only LB.CLOCK moves it
	Skew   int64 // is added to the system's, in tests of nodes whose clocks differ
	Shared bool  // with a cluster, whose next leader's may be behind it
	last   atomic.Int64
	logged atomic.Int64
}

// Start gives a manual clock its first time, unless it has one from the log.
func (c *Clock) Start() {
	if c.Manual {
		c.last.CompareAndSwap(0, time.Now().UnixMilli())
	}
}

// Now reads the clock.
func (c *Clock) Now() int64 {
	if c.Manual {
		return c.Last()
	}
	return c.Advance(time.Now().UnixMilli() + c.Skew)
}

// Peek is Now for a follower, whose own time must not get into the log's.
func (c *Clock) Peek() int64 {
	if c.Manual {
		return c.Last()
	}
	return max(c.Last(), time.Now().UnixMilli()+c.Skew)
}

// Set moves the clock to a snapshot's time, even if that is back.
func (c *Clock) Set(now int64) { c.last.Store(now) }

// Log notes a record's time.
func (c *Clock) Log(now int64) {
	if c.Shared {
		c.logged.Store(now)
	}
}

// settled returns a time that no later record's is before, or 0 if the clock's own is such a time.
func (c *Clock) settled() int64 {
	if !c.Shared {
		return 0
	}
	return max(min(c.logged.Load(), c.Last()), 1)
}

// Last returns the latest time that any turn has seen.
func (c *Clock) Last() int64 { return c.last.Load() }

// Advance moves the clock on to a time, unless it is past that, and returns where it then stands.
func (c *Clock) Advance(now int64) int64 {
	for {
		if last := c.Last(); now <= last || c.last.CompareAndSwap(last, now) {
			return max(now, last)
		}
	}
}

func setClock(s *Session, args [][]byte) error {
	if !s.store.Clock.Manual && !s.replay {
		return Error("ERR the server follows the system's clock; start it with --clock manual to set the time")
	}
	now, err := calendar.ParseTime(string(args[1]))
	if err != nil {
		return errorf("%v", err)
	} else if now <= 0 {
		return Error("ERR the clock can be set only to a time after the start of 1970")
	}
	for db := 0; db < keyspace.Databases && now < s.Now && !s.replay; db++ {
		if keys, _ := s.Size(db); keys > 0 {
			return errorf("the clock stands at %s, and goes back only on a server with no keys; FLUSHALL first", calendar.AppendTime(nil, s.Now))
		}
	}
	s.store.Clock.Set(now)
	s.Now, s.recent.shard, s.dirty, s.written = now, nil, true, keyspace.AllStripes
	s.Out.OK()
	return nil
}
