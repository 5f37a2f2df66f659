// Package engine locks, runs, logs, replays and snapshots. It knows nothing of
// what any one command does, and sees the disk only as a Log.
//
// A write runs in memory and is appended to the log while it holds its locks.
// Its reply, and any other that shows it, is then held until the log is durable
// that far: see Session.Position.
package engine

import (
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

// A Log keeps records in order. Their positions never fall, and mean something only to this Log.
type Log interface {
	Admit() error                // nil while there is room for writes; a *command.Refusal may refuse more
	Append(record []byte) uint64 // copies the record, and never waits
	Confirm() uint64             // a position that, once durable, shows that what has just been read was the latest
	Holds(position uint64) bool  // whether it is durable
	Durable() uint64             // a count of what is durable, the same on every node that has as much
	Wait(position uint64) error
	Hurry(position uint64) error // Wait, without giving others a turn first where that saves little
}

// Neighbours in a pipeline share one turn, so that they pay once for the locks,
// the clock and the log, and can wait for memory together.
const (
	maxTurnCalls   = 64
	maxTurnArgs    = 1024 // or bulk commands would hold their locks for many milliseconds
	maxTurnStripes = 16   // leaves most of them to the other cores
)

// An Engine runs commands on a store.
type Engine struct {
	Store   *command.Store
	log     Log
	stripes [keyspace.StripeCount]stripe
}

type stripe struct {
	sync.Mutex
	position uint64       // of the last record that changed it
	busy     atomic.Int64 // see Busy
	_        [40]byte     // a cache line each, or cores on different stripes would slow each other
}

// New returns an empty engine. Restore and Replay may fill it, and then it needs Attach.
func New(store *command.Store) *Engine {
	e := &Engine{Store: store}
	store.TryLock = func(i int) bool { return e.stripes[i].TryLock() }
	return e
}

// Attach gives the engine its log.
func (e *Engine) Attach(log Log) {
	e.log = log
	e.Store.Clock.Start()
}

// Run runs some of the calls, from the first, and returns how many, which may be
// none yet. While the session is then Waiting, the caller waits, and calls Unblock.
func (e *Engine) Run(s *command.Session, calls []command.Call) int {
	held, ok := e.acquire(s, &calls[0])
	n := 1
	if !ok {
		s.Refuse(&calls[0])
	} else if calls[0].Flags&command.Control == 0 {
		for args := len(calls[0].Args); n < min(len(calls), maxTurnCalls); n++ {
			if args += len(calls[n].Args); args > maxTurnArgs || !e.extend(s, &calls[n], &calls[n-1], &held) {
				break
			}
		}
	}
	start := sampleTurn()
	e.begin(s, held)
	n = s.Run(calls[:n])
	if start != 0 {
		e.charge(s.Held(), start)
	}
	e.end(s)
	if s.Unfinished() {
		s.Finish(pace.New().Step)
		e.deliver(s)
	}
	if s.Again() {
		pace.Rest()
	}
	return n
}

// deliver is the turn in which a heavy command serves those who were blocked on the key that it built.
func (e *Engine) deliver(s *command.Session) {
	for want := s.Owes(); want != 0; {
		e.lock(want)
		reach := e.Store.Reach(want)
		if reach == want {
			e.begin(s, want)
			s.Deliver()
			e.end(s)
			return
		}
		e.unlock(want)
		want = reach
	}
}

// acquire locks all that a call needs, and returns those stripes. It locks nothing if a script is busy.
func (e *Engine) acquire(s *command.Session, c *command.Call) (held keyspace.Stripes, ok bool) {
	s.Plan(c, nil)
	s.Prepare(c)
	var promise *keyspace.Promise
	for want := c.Stripes | s.Wanted(); ; {
		locked := e.lockUnlessBusy(want)
		if promise != nil {
			promise.Claims.Add(-1)
		}
		if !locked {
			return 0, false
		}
		reach := e.reach(c, want)
		if promise = s.Obstacle(c, want); promise != nil {
			promise.Claims.Add(1)
		} else if reach == want {
			return want, true
		}
		e.unlock(want)
		if want = reach; promise != nil {
			promise.Wait()
		}
	}
}

func (e *Engine) reach(c *command.Call, locked keyspace.Stripes) keyspace.Stripes {
	if c.Flags&command.Writes == 0 {
		return locked
	}
	return e.Store.Reach(locked)
}

// extend takes one more call into a turn, if that needs no waiting. Locks that
// are only tried cannot deadlock, whatever their order.
func (e *Engine) extend(s *command.Session, c, previous *command.Call, held *keyspace.Stripes) bool {
	if s.Plan(c, previous); c.Repeat || c.Flags&command.Control != 0 || c.NeedsPreparing() {
		return c.Repeat
	}
	if missing := c.Stripes &^ *held; missing != 0 {
		if bits.OnesCount64(uint64(*held|missing)) > maxTurnStripes {
			return false
		}
		for i := range missing.Each() {
			if !e.stripes[i].TryLock() {
				return false
			}
			*held |= 1 << i
		}
	}
	return e.reach(c, *held) == *held && s.Obstacle(c, *held) == nil
}

func (e *Engine) lock(stripes keyspace.Stripes) {
	for i := range stripes.Each() {
		e.stripes[i].Lock()
	}
}

func (e *Engine) lockUnlessBusy(stripes keyspace.Stripes) bool {
	scripts := &e.Store.Scripts
	if !scripts.Used() {
		e.lock(stripes)
		return true
	} else if scripts.Busy() {
		return false
	}
	for rest := stripes; rest != 0; rest &= rest - 1 {
		if !e.stripes[bits.TrailingZeros64(uint64(rest))].TryLock() {
			return e.lockRest(stripes, rest)
		}
	}
	return true
}

// lockRest waits for some of the stripes. A wait for a mutex cannot be given up, so another goroutine does it.
func (e *Engine) lockRest(stripes, rest keyspace.Stripes) bool {
	locked, givenUp := make(chan struct{}), make(chan struct{})
	go func() {
		e.lock(rest)
		select {
		case locked <- struct{}{}:
		case <-givenUp:
			e.unlock(stripes)
		}
	}()
	select {
	case <-locked:
		return true
	case <-e.Store.Scripts.WhenBusy():
		close(givenUp)
		return false
	}
}

func (e *Engine) unlock(stripes keyspace.Stripes) {
	for i := range stripes.Each() {
		e.stripes[i].Unlock()
	}
}

func (e *Engine) begin(s *command.Session, held keyspace.Stripes) {
	if refusal := e.refusal(); refusal != nil && refusal.Follows {
		s.Begin(e.Store.Clock.Peek(), held, refusal)
	} else {
		s.Begin(e.Store.Clock.Now(), held, refusal)
	}
}

func (e *Engine) refusal() *command.Refusal {
	err := e.log.Admit()
	if err == nil {
		return nil
	} else if refusal, ok := errors.AsType[*command.Refusal](err); ok {
		return refusal
	}
	return &command.Refusal{Writes: command.Error("MISCONF " + err.Error())}
}

// end logs a turn's writes, and unlocks. A turn that only read must still wait for what it read.
func (e *Engine) end(s *command.Session) {
	held := s.Held()
	if record, written := s.End(); len(record) > 0 {
		s.Position = e.log.Append(record)
		e.Store.Clock.Log(s.Now)
		for i := range written.Each() {
			e.stripes[i].position = s.Position
		}
	} else if held != 0 && !s.Following() {
		s.Position = max(s.Position, e.log.Confirm())
	}
	for i := range held.Each() {
		s.Position = max(s.Position, e.stripes[i].position)
	}
	// Under the locks, so that messages about a key come in the order of its changes.
	s.Outbox.Deliver(s.Position)
	e.unlock(held)
}

// Unblock ends a session's wait, and leaves the reply in its output. One that
// was not served gets a reply only if it timed out, and was not cut off. A
// command that waits for any change is run again, and may wait again.
func (e *Engine) Unblock(s *command.Session, timedOut bool) {
	held := s.WaitingOn()
	e.lock(held)
	e.begin(s, held)
	again, pause := s.Unblock(timedOut)
	e.end(s)
	time.Sleep(pause)
	for len(again) > 0 {
		again = again[e.Run(s, again):]
	}
}

// Release ends a session, so that the store no longer holds its watches and subscriptions.
func (e *Engine) Release(s *command.Session) {
	held := s.Watching()
	e.lock(held)
	e.begin(s, held)
	s.Close()
	e.end(s)
}

// Durable reports whether replies that depend on a position may be sent.
func (e *Engine) Durable(position uint64) bool { return e.log.Holds(position) }

// Reached returns a token for all that is durable, and so for all that any reply has shown.
func (e *Engine) Reached() uint64 { return e.log.Durable() }

// Wait waits until a position is durable. After an error, those replies must never be sent.
func (e *Engine) Wait(position uint64) error {
	if e.Durable(position) {
		return nil
	}
	return e.log.Wait(position)
}

// Hurry is Wait for an HTTP request: once its handler gives up the processor, net/http does much to watch its connection.
func (e *Engine) Hurry(position uint64) error { return e.log.Hurry(position) }
