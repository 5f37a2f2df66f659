package command

import (
	"errors"

	"github.com/laurel/laurel/internal/keyspace"
)

// A turn ends once it has this much to send, which also bounds its time.
const maxTurnOutput = 256 << 10

// turn is a session's state while the engine holds locks for it.
type turn struct {
	Now int64 // in Unix milliseconds; the same for the whole turn

	refusal error // why the log takes no writes, if it does not
	replay  bool
	inPlace bool // nothing may block or be left for later
	dirty   bool // the running command has changed data

	record  []byte
	written keyspace.Stripes
	ready   []dbKey // changed keys that sessions are blocked on
	recent  entry   // the last key found
	version uint64  // of its shard at that time

	later  []func()
	pace   func()
	waiter *waiter
}

// Begin starts a turn.
func (s *Session) Begin(now int64, refusal error) {
	s.Now, s.refusal, s.recent.shard = now, refusal, nil
}

// Run runs planned calls, whose stripes are locked, and returns how many. It
// stops early when one blocks or leaves work for later.
func (s *Session) Run(calls []Call) (ran int) {
	s.lookAhead(calls)
	for ran < len(calls) {
		s.dispatch(&calls[ran])
		if ran++; len(s.ready) > 0 {
			s.serveWaiters()
		}
		if s.waiter != nil || len(s.later) > 0 || len(s.Out.Buf) > maxTurnOutput {
			break
		}
	}
	return ran
}

// End ends a turn, and returns the record that must be logged before the locks
// are dropped, if any, and the stripes that it changed. The record is valid until the next turn.
func (s *Session) End() (record []byte, written keyspace.Stripes) {
	record, written = s.record, s.written
	if s.record, s.written = record[:0], 0; cap(record) > maxTurnOutput {
		s.record = nil
	}
	return record, written
}

func (s *Session) dispatch(c *Call) {
	err := c.err
	if err == nil && c.Flags&deletes == Writes {
		err = s.admit(c)
	}
	switch {
	case err != nil:
		s.reject(c, err)
	case s.queueing && c.command.Flags&Control == 0:
		s.enqueue(c)
	default:
		s.call(c.command, c.Args)
	}
}

// admit refuses a write before it runs if there may be no room for it.
func (s *Session) admit(c *Call) error {
	for i := range c.Stripes.Each() {
		if s.store.Keys[i].Full() {
			return Error("OOM the keys that share this key's stripe fill the 4 GiB that it holds; delete some")
		}
	}
	return s.refusal
}

// call runs a command and writes its reply.
func (s *Session) call(c *Command, args [][]byte) {
	if err := s.apply(c, args); errors.Is(err, errWouldBlock) {
		s.Out.NullArray()
	} else if err != nil {
		s.Out.Error(err.Error())
	}
}

// apply runs a command, and logs it if it changed anything.
func (s *Session) apply(c *Command, args [][]byte) error {
	err := c.Run(s, args)
	if s.dirty {
		s.dirty = false
		s.log(s.db, args...)
	}
	return err
}
