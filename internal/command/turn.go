package command

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
)

const (
	maxTurnOutput = 256 << 10        // a turn ends once it has this much to send
	maxTurnTime   = time.Millisecond // or once commands that may be slow have taken this long
)

// turn is a session's state while the engine holds locks for it.
type turn struct {
	Now    int64      // in Unix milliseconds; the same for the whole turn
	Outbox hub.Outbox // for the engine to deliver once the record is logged

	held     keyspace.Stripes
	refusal  *Refusal // nil if there is none
	replay   bool
	inPlace  bool // nothing may block or be left for later
	mayDefer bool // but heavy work may, as it ends a follower's record
	scripted bool
	serving  *Session // whose blocked command is being run
	dirty    bool     // the running command has changed data
	reading  bool     // the running command only reads

	spent        time.Duration
	lap          lap
	hits, misses int64
	counted      *byte // the start of the last key that was counted

	record  []byte
	written keyspace.Stripes
	ready   []dbKey // changed keys that sessions are blocked on
	recent  entry   // the last key found
	version uint64  // of its shard at that time
	form    uint8   // that the collection being edited has come to

	later      []func()
	silent     bool // the later work's reply is not wanted
	silentFrom int  // in Out
	pace       func()
	owed       *keyspace.Promise // see Owes
	again      bool              // the last call has to be run again
	wanted     keyspace.Stripes  // by that call, besides its keys'
	load       *board.Load       // that it has started
	resumed    *waiter           // whose command is looking again
	waiter     *waiter
}

// Begin starts a turn.
func (s *Session) Begin(now int64, held keyspace.Stripes, refusal *Refusal) {
	s.Now, s.held, s.refusal, s.recent.shard, s.spent, s.again = now, held, refusal, nil, 0, false
	if held != 0 {
		s.useData()
	}
}

// Run runs planned calls, whose stripes are locked, and returns how many. It
// stops early when one blocks, leaves work for later, sends the session a message, or must be run Again.
func (s *Session) Run(calls []Call) (ran int) {
	if s.held != 0 {
		s.lookAhead(calls)
	}
	for told := 0; ran < len(calls); told = len(s.Outbox) {
		if s.dispatch(&calls[ran]); len(s.ready) > 0 {
			s.serveWaiters()
		}
		if s.again {
			break
		}
		ran, s.wanted, s.resumed, s.load = ran+1, 0, nil, nil
		if s.waiter != nil || len(s.later) > 0 || len(s.Out.Buf) > maxTurnOutput || s.spent > maxTurnTime || s.Closing ||
			len(s.Outbox) > told && s.Outbox[told:].Has(s.Mailbox) {
			break
		}
	}
	s.endCounts()
	s.show(calls[max(ran-1, 0)].command)
	return ran
}

// End ends a turn, and returns the record that must be logged before the locks
// are dropped, if any, and the stripes that it changed. The record is valid until the next turn.
func (s *Session) End() (record []byte, written keyspace.Stripes) {
	record, written = s.record, s.written
	if s.record, s.written, s.recent = record[:0], 0, (entry{}); cap(record) > maxTurnOutput {
		s.record = nil
	}
	return record, written
}

// dispatch takes one call from the client.
func (s *Session) dispatch(c *Call) {
	before, replies, caching := len(s.Out.Buf), s.replies, s.caching
	switch err := s.admit(c); {
	case err != nil:
		s.reject(c, err)
	case s.queueing && c.command.Flags&Control == 0:
		s.enqueue(c)
	case c.oneKey && len(c.Args) <= maxQuickArgs && c.Flags&Slow == 0 && !s.store.Settings.timesAll():
		if s.lap.command != c.command {
			s.nextLap(c.command)
		}
		if s.call(c.command, c.Args); !s.again {
			s.lap.calls, s.lap.args = s.lap.calls+1, c.Args
		}
	default:
		s.timed(c.command, c.Args)
	}
	if s.again {
		return
	}
	if caching && !s.queueing && (c.command == nil || !strings.HasPrefix(c.command.Name, "client|")) {
		s.caching = false
	}
	if replies != repliesOn {
		s.mute(before, replies, c.command)
	}
}

// admit refuses a call before it runs, if it may not run now.
func (s *Session) admit(c *Call) error {
	if c.err != nil {
		return s.discreet(c)
	}
	switch err := s.permit(c.command, c.Args); {
	case err != nil:
		return err
	case s.subscriptions > 0 && !s.Out.RESP3 && c.command.Flags&WhileSubscribed == 0:
		return errorf("Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", c.command.Name)
	case s.monitoring && (c.command.Keys != Keys{} || c.command.Flags&(Writes|Publishes) != 0):
		return Error("ERR Replica can't interact with the keyspace")
	case s.Unsound() && c.Stripes != 0 && c.Flags&(Writes|WhileUnsound) == 0:
		return s.refusal.Reads
	case s.queueing && c.command.Flags&Control == 0:
		if s.store.outOfMemory() && !s.Following() {
			return errOutOfMemory // the queue itself takes memory
		}
		return s.admitWrite(c.command.Flags, 0)
	}
	return s.admitWrite(c.Flags, c.Stripes)
}

// admitWrite refuses a write if there may be no room for it.
func (s *Session) admitWrite(flags Flags, stripes keyspace.Stripes) error {
	switch {
	case flags&Writes != 0 && s.Following():
		return s.refusal
	case flags&deletes != Writes || s.load != nil:
		return nil
	case flags&steady == Writes && s.store.outOfMemory():
		return errOutOfMemory
	case s.store.Keys.Full(stripes):
		return errStripeFull
	case s.refusal != nil:
		return s.refusal
	}
	return nil
}

// call runs a command for the client, a transaction or a script, and writes its reply.
func (s *Session) call(c *Command, args [][]byte) {
	monitored := s.store.Hub.Count(hub.Monitor) > 0 && c.Flags&Unseen == 0 && s.resumed == nil
	if monitored && c.Flags&scripting == scripting { // before the commands that it calls
		s.monitor(c, args)
	}
	reads := c.Flags&(Writes|NoScript) == 0
	s.reading, s.counted = reads, nil
	s.answer(c, args)
	if s.reading = false; reads && s.tracker != nil {
		s.remember(c, args)
	}
	if monitored && c.Flags&scripting != scripting && !s.again {
		s.monitor(c, args)
	}
}

func (s *Session) answer(c *Command, args [][]byte) {
	before := len(s.Out.Buf)
	err := s.apply(c, args)
	if s.overflowing() && c.Name != "exec" {
		s.Out.Buf, err = s.Out.Buf[:before], errLongReply
	}
	switch {
	case err == nil:
	case errors.Is(err, errAgain):
		s.again = true
		s.verifyLater()
	case errors.Is(err, errWouldBlock):
		s.Out.NullArray()
	default:
		s.Out.Error(err.Error())
	}
}

// apply runs a command, and logs it if it changed anything.
func (s *Session) apply(c *Command, args [][]byte) error {
	err := c.Run(s, args)
	if s.dirty {
		s.logInstead(args)
	}
	return err
}

// logInstead logs a command that does what the running one did.
func (s *Session) logInstead(args [][]byte) {
	s.dirty = false
	s.log(s.db, args...)
}

// EndOnPanic is deferred by a caller whose own callers would recover. A write that
// panics may leave memory half changed, so the process must end, and the log restore it.
func EndOnPanic() {
	if cause := recover(); cause != nil {
		go panic(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		select {}
	}
}
